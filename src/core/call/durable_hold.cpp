#include "core/call/durable_hold.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "core/lock/expiry.h"
#include "core/lock/join.h"
#include "core/lock/receipt.h"

namespace zklock::core {
namespace {

constexpr int most_stale_writes = 4;

std::string action(const Plan& plan) { return "take lock " + quote(plan.names.front()); }

std::optional<std::string> slot_name(const Entry& entry) {
  const auto& path = entry.info.durable->slot;
  return path ? std::optional(decode_name(last_component(*path))) : std::nullopt;
}

}  // namespace

Task<> DurableHold::begin() {
  written_ = step_.now();
  std::optional<Task<>> pruning;
  if (plan_.purpose == Purpose::acquire)
    pruning.emplace(prune_receipts(zk_, plan_.layout, plan_.names.front()));
  // If the reply to the mark is lost, its next try finds another version, and the watch then shows whose it
  // is.
  for (bool collided = false;;) {
    // A place that has been cancelled must not become a hold, whose receipt would tell of a loss.
    co_await zk_.until([this] { return intact() && (own().marked() || !own().info.stop); });
    if (own().marked()) break;
    std::optional<FreeSlot> slot;
    if (plan_.kind.mode == Mode::counted)
      slot = co_await find_slot(zk_, plan_, positions_.back().queue(), own().ticket, collided);
    if (!intact() || own().info.stop) continue;
    const std::int64_t known = versions();
    const std::string path = own().path;
    const Reply reply = co_await mark(slot);
    if (is_refusal(reply)) co_return refusal(action(plan_), path, reply);
    collided |= reply.code == Code::node_exists;
    if (reply.code == Code::bad_version) co_await zk_.until([&] { return versions() != known; });
  }
  if (plan_.purpose == Purpose::acquire) co_return co_await renew_while_stale();
  next_renewal_ = written_ + interval();
  renewing_.emplace(renew());
  keeping_companion_.emplace(keep_companion());
  co_return Done{};
}

// All in one transaction, so that a waiter that dies has marked none.
Multi DurableHold::rewrite_all(const std::optional<FreeSlot>& slot) const {
  Multi transaction;
  for (const Position& position : positions_) {
    TicketInfo info = position.info_as_holder();
    info.durable->state = plan_.purpose == Purpose::acquire ? HoldState::acquired : HoldState::running;
    if (slot) info.durable->slot = slot->path;
    if (plan_.purpose == Purpose::acquire)
      info.durable->receipt = plan_.layout.receipt(plan_.names.front(), own().token(), plan_.owner);
    if (!info.stop) info.stop = asked_to_stop_;
    transaction.steps.emplace_back(position.own().rewrite(info));
  }
  return transaction;
}

Task<Reply> DurableHold::mark(std::optional<FreeSlot> slot) {
  const std::string& name = plan_.names.front();
  Multi transaction = rewrite_all(slot);
  std::vector<Task<>> directories;
  if (slot) {
    create_durable_slot(transaction, slot->path, own().ticket.node);
    if (slot->directory.likely_missing)
      directories.push_back(zk_.make_container(slot->directory.path, action(plan_)));
  }
  if (plan_.purpose == Purpose::acquire) {
    transaction.steps.emplace_back(
        Create{plan_.layout.receipt(name, own().token(), plan_.owner), write_receipt()});
    directories.push_back(zk_.make_container(plan_.layout.receipts(name), action(plan_)));
  }
  const Reply reply = co_await write(transaction);
  for (Task<>& directory : directories) co_await directory;
  co_return reply;
}

// The transaction starts with a write of each ticket. Those name their versions, so a second try does no
// harm.
Task<Reply> DurableHold::write(Multi transaction) {
  Reply reply{.code = Code::unanswered};
  Time sent;
  while (reply.code == Code::unanswered) {
    sent = step_.now();
    reply = co_await zk_.commit(transaction);
  }
  if (reply.code != Code::ok) co_return reply;
  written_ = sent;
  for (std::size_t i = 0; i < positions_.size(); ++i)
    positions_[i].wrote(std::get<Set>(transaction.steps[i]));
  co_return reply;
}

// False if a ticket had changed, which is known by the time that it returns.
Task<bool> DurableHold::renew_once() {
  const std::int64_t known = versions();
  const Reply reply = co_await write(rewrite_all(std::nullopt));
  if (reply.code == Code::bad_version) co_await zk_.until([&] { return versions() != known; });
  co_return reply.code != Code::bad_version;
}

Task<> DurableHold::renew() {
  for (;;) {
    co_await zk_.until([&] { return intact() && session_.connected() && step_.wait_until(next_renewal_); });
    next_renewal_ = step_.now() + interval();
    const bool answered = co_await renew_once();
    if (!answered) next_renewal_ = step_.now();
  }
}

// A moment is lost in any case before the caller of acquire can use its token.
bool DurableHold::too_old_to_hand_out(Time written) const {
  return step_.now() - written > std::max<Duration>(*plan_.persist / 2, std::chrono::milliseconds(100));
}

Outcome DurableHold::too_slow() const {
  return {Ending::unreachable,
          fmt::format("cannot {}: ZooKeeper answers so slowly that a hold of {} would be over "
                      "before it could be used; raise --persist",
                      action(plan_), format_duration(*plan_.persist))};
}

Task<> DurableHold::renew_while_stale() {
  while (too_old_to_hand_out(written_)) {
    if (++stale_writes_ >= most_stale_writes) co_return too_slow();
    co_await zk_.until([this] { return intact(); });
    co_await renew_once();
  }
  co_return Done{};
}

Task<> DurableHold::keep_companion() {
  const std::string id = own().ticket.id;
  const std::string path = plan_.layout.companion(id);
  for (;;) {
    // That of a session which was given up can linger, and go at any time.
    const Reply reply = co_await zk_.get(path, true);
    if (reply.code == Code::no_node) {
      co_await make_companion(zk_, plan_, id);
      // Those who have missed it watch only the ticket.
      next_renewal_ = step_.now();
    } else {
      if (!asked_to_stop_) asked_to_stop_ = read_ticket(reply.text).stop;
      co_await zk_.until([&] { return !zk_.watching(path); });
    }
  }
}

bool DurableHold::intact() const {
  return std::ranges::all_of(positions_, [](const Position& each) {
    return each.queued() && each.own().info.durable && !each.own().overwritten();
  });
}

// It changes whenever any ticket is seen to.
std::int64_t DurableHold::versions() const {
  std::int64_t sum = 0;
  for (const Position& position : positions_) sum += position.queued() ? position.own().stat.version : 0;
  return sum;
}

// Each is a write that the servers must log, so a long hold has fewer. They may have granted a longer session
// than was asked for, and than the hold lasts.
Duration DurableHold::interval() const {
  return std::clamp(session_.span().timeout / 16, *plan_.persist / 64, *plan_.persist / 16);
}

// Nothing runs under an acquire, so there is nothing to end in time.
LeaseSpan DurableHold::lease() const {
  return {written_, plan_.purpose == Purpose::acquire ? forever : *plan_.persist};
}

std::optional<std::size_t> DurableHold::slot() const {
  const auto found = std::ranges::find(plan_.slots, slot_name(adopted_ ? *adopted_ : own()));
  return found == plan_.slots.end() ? std::nullopt : std::optional<std::size_t>(found - plan_.slots.begin());
}

const Entry* DurableHold::owners_hold() const {
  const Entry* twin = positions_.back().twin();
  const bool lasts =
      twin != nullptr && twin->in_state(HoldState::acquired) && removable_from(*twin) > own().stat.created;
  return lasts ? twin : nullptr;
}

Task<bool> DurableHold::adopt(Entry hold) {
  const bool other_slot = plan_.pin && slot_name(hold).value_or(*plan_.pin) != *plan_.pin;
  if (hold.ticket.kind != plan_.kind || other_slot || hold.owner() != plan_.owner) {
    co_return Outcome{
        Ending::misuse,
        fmt::format(
            "cannot {}: its owner holds it on other terms; give the same options as before, or first run: {}",
            action(plan_), ending_line(plan_.session, plan_.names.front(), hold))};
  }
  TicketInfo info = plan_.info;
  info.durable = hold.info.durable;
  info.durable->persist = *plan_.persist;
  // So that the call which made it does not take it back, should that fail to print its token.
  info.durable->companion = own().info.durable->companion;
  const Multi renewal{{hold.rewrite(info)}};
  const Time sent = step_.now();
  const Reply reply = co_await zk_.commit(renewal);
  if (is_refusal(reply)) co_return refusal(action(plan_), hold.path, reply);
  if (reply.code != Code::ok) co_return false;
  if (too_old_to_hand_out(sent) && ++stale_writes_ < most_stale_writes) co_return false;
  if (too_old_to_hand_out(sent)) co_return too_slow();
  written_ = sent;
  adopted_ = hold;
  co_return true;
}

}  // namespace zklock::core
