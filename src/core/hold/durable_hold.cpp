#include "core/hold/durable_hold.h"

#include <algorithm>

#include "core/hold/give_back.h"
#include "core/hold/receipt.h"
#include "core/queue/join.h"

namespace zklock::core {
namespace {

bool intact(const Tickets& tickets) {
  return tickets.complete() && std::ranges::all_of(tickets.entries(), [](const Entry& each) {
           return each.info.durable && !each.overwritten();
         });
}

// It changes whenever any ticket is seen to.
std::int64_t versions(const Tickets& tickets) {
  std::int64_t sum = 0;
  for (const Entry& entry : tickets.entries()) sum += entry.stat.version;
  return sum;
}

}  // namespace

Task<Entry> DurableHold::join(std::string name, std::string id, TicketInfo info) {
  stake_ = Stake::place;
  taken_ = false;
  // Just ahead, or a waiter behind would take the ticket for that of a dead one. Only the first in a root
  // comes late, for want of its directory; at worst the call then queues again.
  const Task<> companion = make_companion(id);
  // Nobody must be sent away by a call that is then denied, or refused.
  if (plan_.supersede) {
    co_await vet_before_superseding();
    co_await companion;
  }
  info.durable = {HoldState::waiting, persist_, plan_.layout.companion(id), plan_.owner};
  const Entry ticket = co_await join_queue(zk_, plan_, name, id, info);
  co_await companion;
  co_return ticket;
}

// Nobody else has this id, so one that exists already is our own.
Task<> DurableHold::make_companion(std::string id) {
  const Client::Directory companions{plan_.layout.companions(), NodeKind::persistent};
  const Create create{plan_.layout.companion(id), "", NodeKind::ephemeral};
  const Reply reply = co_await zk_.create(create, companions, plan_.taking());
  if (is_refusal(reply)) co_return refusal(plan_.taking(), create.path, reply);
  co_return Done{};
}

Task<> DurableHold::take(Tickets& tickets, InTurn in_turn) {
  co_await zk_.until([&] { return !tickets.stop_request() && in_turn() != nullptr; });
  co_return co_await begin(tickets);
}

// If the reply to the mark is lost, its next try finds another version, and the watch then shows whose it is.
Task<> DurableHold::begin(Tickets& tickets) {
  stake_ = Stake::hold;
  written_ = step_.now();
  std::optional<Task<>> pruning;
  if (plan_.purpose == Purpose::acquire) pruning.emplace(prune_receipts(zk_, plan_));
  for (bool collided = false;;) {
    // A place that has been cancelled must not become a hold, whose receipt would tell of a loss.
    co_await zk_.until(
        [&] { return intact(tickets) && (tickets.own().marked() || !tickets.own().info.stop); });
    if (tickets.own().marked()) break;
    std::optional<FreeSlot> slot;
    if (plan_.kind.mode == Mode::counted)
      slot = co_await find_slot(zk_, plan_, tickets.last().queue(), tickets.own().ticket, collided);
    if (!intact(tickets) || tickets.own().info.stop) continue;
    const std::int64_t known = versions(tickets);
    const std::string path = tickets.own().path;
    const Reply reply = co_await mark(tickets, slot);
    if (is_refusal(reply)) co_return refusal(plan_.taking(), path, reply);
    collided |= reply.code == Code::node_exists;
    if (reply.code == Code::bad_version) co_await zk_.until([&] { return versions(tickets) != known; });
  }
  const Entry marked = tickets.own();
  while (plan_.purpose == Purpose::acquire) {
    const bool fresh = co_await can_hand_out(written_);
    if (fresh) break;
    co_await zk_.until([&] { return intact(tickets); });
    co_await renew(tickets);
  }
  taken(tickets, marked, written_);
  co_return Done{};
}

void DurableHold::taken(Tickets& tickets, const Entry& ticket, Time written) {
  const auto slot = std::ranges::find(plan_.slots, slot_name(ticket));
  if (slot != plan_.slots.end()) tickets.slot = slot - plan_.slots.begin();
  written_ = written;
  taken_ = true;
}

// A moment is lost in any case before the caller of acquire can use its token.
Task<bool> DurableHold::can_hand_out(Time written) {
  if (step_.now() - written <= std::max<Duration>(persist_ / 2, std::chrono::milliseconds(100)))
    co_return true;
  co_await bear_stale_write();
  co_return false;
}

Task<> DurableHold::freshen(Tickets& tickets) {
  while (!lease_is_fresh()) {
    co_await bear_stale_write();
    co_await zk_.until([&] { return intact(tickets); });
    co_await renew(tickets);
  }
  co_return Done{};
}

Task<> DurableHold::bear_stale_write() {
  constexpr int most_stale_writes = 4;
  if (++stale_writes_ < most_stale_writes) co_return Done{};
  co_return cannot(
      Ending::unreachable, plan_.taking(),
      "ZooKeeper answers so slowly that a hold of {} would be over before it could be used; raise --persist",
      format_duration(persist_));
}

// All in one transaction, so that a waiter that dies has marked none.
Multi DurableHold::rewrite(const Tickets& tickets, const std::optional<FreeSlot>& slot) const {
  return tickets.rewrite([&](TicketInfo& info) {
    if (info.durable->state == HoldState::waiting)
      info.durable->state = plan_.purpose == Purpose::acquire ? HoldState::acquired : HoldState::running;
    if (slot) info.durable->slot = slot->path;
    if (plan_.purpose == Purpose::acquire)
      info.durable->receipt = plan_.layout.receipt(plan_.name(), tickets.own().token(), plan_.owner);
    if (!info.stop) info.stop = tickets.asked_to_stop;
  });
}

// The slot has a child that is named after its ticket, so that a late delete cannot hit the next holder's.
Task<Reply> DurableHold::mark(Tickets& tickets, std::optional<FreeSlot> slot) {
  Multi transaction = rewrite(tickets, slot);
  std::vector<Task<>> directories;
  if (slot) {
    transaction.steps.emplace_back(Create{slot->path, write_slot(tickets.own().ticket.node)});
    transaction.steps.emplace_back(Create{slot->path + '/' + tickets.own().ticket.node});
    if (slot->directory.likely_missing)
      directories.push_back(zk_.make_container(slot->directory.path, plan_.taking()));
  }
  if (plan_.purpose == Purpose::acquire) {
    transaction.steps.emplace_back(
        Create{plan_.layout.receipt(plan_.name(), tickets.own().token(), plan_.owner), write_receipt()});
    directories.push_back(zk_.make_container(plan_.layout.receipts(plan_.name()), plan_.taking()));
  }
  const Reply reply = co_await write(tickets, transaction);
  for (Task<>& directory : directories) co_await directory;
  co_return reply;
}

// The transaction starts with a write of each ticket. Those name their versions, so a second try is safe.
Task<Reply> DurableHold::write(Tickets& tickets, Multi transaction) {
  Reply reply{.code = Code::unanswered};
  Time sent;
  while (reply.code == Code::unanswered) {
    sent = step_.now();
    reply = co_await zk_.commit(transaction);
  }
  if (reply.code != Code::ok) co_return reply;
  written_ = sent;
  tickets.wrote(transaction);
  co_return reply;
}

// The lease begins with the mark. Nothing runs under an acquire, so there is nothing to end in time.
LeaseSpan DurableHold::lease() const {
  return {taken_ ? written_ : step_.now(), plan_.purpose == Purpose::acquire ? forever : persist_, true};
}

Task<> DurableHold::keep(Tickets& tickets) {
  if (plan_.purpose == Purpose::acquire) co_return Done{};
  [[maybe_unused]] const Task<> companion = keep_companion(tickets);
  for (next_renewal_ = written_ + interval();;) {
    co_await zk_.until(
        [&] { return session_.connected() && intact(tickets) && step_.wait_until(next_renewal_); });
    next_renewal_ = step_.now() + interval();
    const bool was_current = co_await renew(tickets);
    if (!was_current) next_renewal_ = step_.now();
  }
}

// False if a ticket had changed, which is known by the time that it returns.
Task<bool> DurableHold::renew(Tickets& tickets) {
  const std::int64_t known = versions(tickets);
  const Reply reply = co_await write(tickets, rewrite(tickets, std::nullopt));
  if (reply.code == Code::bad_version) co_await zk_.until([&] { return versions(tickets) != known; });
  co_return reply.code != Code::bad_version;
}

// Each is a write that the servers must log, so a long hold has fewer. They may have granted a longer session
// than was asked for, and than the hold lasts.
Duration DurableHold::interval() const {
  return std::clamp(session_.span().timeout / 16, persist_ / 64, persist_ / 16);
}

// It also brings the request of one whose writes to the ticket all come too late for the next renewal.
Task<> DurableHold::keep_companion(Tickets& tickets) {
  const std::string id = tickets.own().ticket.id;
  const std::string path = plan_.layout.companion(id);
  for (;;) {
    // That of a session which was given up can linger, and go at any time.
    const Reply reply = co_await zk_.get(path, true);
    if (reply.code == Code::no_node) {
      co_await make_companion(id);
      // Those who have missed it watch only the ticket.
      next_renewal_ = step_.now();
    } else {
      if (!tickets.asked_to_stop) tickets.asked_to_stop = read_ticket(reply.text).stop;
      co_await zk_.until_changed(path);
    }
  }
}

bool DurableHold::survives_session() {
  step_.say(Level::detail, "the session has ended, but the hold lasts; opening another");
  return true;
}

// Or the next attempt would wait behind them.
Task<> DurableHold::withdraw() { return delete_or_keep({}); }

// A place that cannot be deleted may be by anybody, once the session has taken its companion along.
Task<bool> DurableHold::release(Leaving& leaving, Release how) {
  if (stake_ == Stake::nothing) co_return false;
  leaving.drop_attempt();
  leaving.allow_more(leaving.stands_again);
  const Task<> looking = look_for(zk_, how.missing ? how.tickets : std::vector<Entry>(), true, how.missing);
  const auto why = co_await leaving.attend(delete_or_keep(how), false);
  if (stake_ != Stake::hold) co_return stake_ == Stake::place;

  step_.say(Level::error, "cannot {} {}: {}; it stays held until {}; to free it, run: {}",
            how.keeps ? "record the failure under" : "release", plan_.quoted(), *why, stays_until(),
            evict_line(plan_.session, plan_.name(), how.tally.token, true));
  co_return false;
}

// A renewal can have arrived although its reply has not, and nobody breaks a hold whose session lives.
std::string DurableHold::stays_until() const {
  if (persist_ == forever) return "further notice";
  return "it expires, in up to " + format_duration(std::max(persist_, session_.span().timeout));
}

Task<std::vector<std::string>> DurableHold::queues() {
  std::vector<std::string> paths;
  for (const auto& name : plan_.names) paths.push_back(plan_.layout.lock(name));
  co_return paths;
}

Task<> DurableHold::delete_or_keep(Release how) {
  const auto paths = co_await queues();
  const auto kept = co_await give_back(zk_, plan_, paths, id_, how.keeps, how.tickets);
  stake_ = Stake::nothing;
  if (!plan_.keep_on_failure) co_return Done{};
  for (const Entry& entry : kept) {
    const std::string& name = *std::ranges::find(plan_.names, parent_of(entry.path),
                                                 [&](const auto& each) { return plan_.layout.lock(each); });
    const auto slot = how.tally.slot;
    step_.say(Level::warning,
              "keeping {}lock {}, as the job is not known to have succeeded; to free it, run: {}",
              slot ? "slot " + quote(plan_.slots[*slot]) + " of " : "", quote(name),
              evict_line(plan_.session, name, entry.token(), false));
  }
  co_return Done{};
}

}  // namespace zklock::core
