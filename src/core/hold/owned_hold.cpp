#include "core/hold/owned_hold.h"

#include "core/hold/receipt.h"
#include "core/queue/view.h"
#include "core/records/order.h"

namespace zklock::core {

Task<std::set<std::string>> OwnedHold::receipts(bool watch) {
  return find_receipts(zk_, plan_.layout, plan_.name(), std::nullopt, plan_.owner, watch);
}

Outcome OwnedHold::unacknowledged_loss() const {
  return cannot(Ending::lost, plan_.taking(),
                "the last hold of owner {} expired or was evicted, so others may have held it since; "
                "acknowledge that with zklock release --owner, or add --force",
                quote(*plan_.owner));
}

// With no twin ahead, none can come to hold before this ticket does, and any receipt is of a lost hold.
Task<> OwnedHold::vet(const Tickets& tickets) {
  if (plan_.schedule.force) co_return Done{};
  auto lost = co_await receipts(true);
  co_await zk_.until([&] { return tickets.last().turn() && tickets.last().twin() == nullptr; });
  if (!zk_.watching(plan_.layout.receipts(plan_.name()))) lost = co_await receipts();
  if (!lost.empty()) co_return unacknowledged_loss();
  co_return Done{};
}

// The same, for a call that is not in the queue yet.
Task<> OwnedHold::vet_before_superseding() {
  if (plan_.schedule.force) co_return Done{};
  const auto before = co_await receipts();
  if (before.empty()) co_return Done{};
  const LockView view =
      co_await view_lock(zk_, plan_.layout, plan_.name(), scope::queue(only_of(plan_.owner)));
  if (view.find(*plan_.owner) != nullptr) co_return Done{};
  // One that has been released meanwhile has taken its receipt along.
  const auto after = co_await receipts();
  if (std::ranges::find_first_of(after, before) != after.end()) co_return unacknowledged_loss();
  co_return Done{};
}

bool OwnedHold::needs_no_turn(const Tickets& tickets) const {
  return tickets.last().renews(tickets.last().twin());
}

Task<> OwnedHold::take(Tickets& tickets, InTurn in_turn) {
  const auto hold = [&] { return needs_no_turn(tickets) ? tickets.last().twin() : nullptr; };
  const auto may_go = [&] { return !tickets.stop_request() && in_turn() != nullptr; };
  if (plan_.schedule.force) {
    co_await zk_.until(may_go);
    co_await forget_losses((hold() != nullptr ? *hold() : tickets.own()).token());
  }
  while (!tickets.adopted) {
    co_await zk_.until(may_go);
    // It may have been let in for a hold of its owner that has ended since.
    if (plan_.info.order) co_await keep_order(zk_, plan_, in_turn);
    // If it has given way, a later call of its owner may have held and lost meanwhile.
    if (may_go() && hold() == nullptr && tickets.own().info.first_token) co_await vet(tickets);
    if (!may_go()) continue;
    if (hold() == nullptr) co_return co_await begin(tickets);
    co_await adopt(tickets, *hold());
  }
  co_return Done{};
}

Task<> OwnedHold::forget_losses(Token before) {
  const auto paths = co_await receipts();
  for (const std::string& path : paths) {
    if (path < plan_.layout.receipt(plan_.name(), before)) co_await remove_receipt(zk_, plan_.name(), path);
  }
  co_return Done{};
}

// Renews that hold, and takes it for this call's, unless it has changed meanwhile.
Task<> OwnedHold::adopt(Tickets& tickets, Entry hold) {
  if (hold.ticket.kind != plan_.kind || has_other_slot(hold, plan_) || hold.owner() != plan_.owner) {
    co_return cannot(Ending::misuse, plan_.taking(),
                     "its owner holds it on other terms; give the same options as before, or first run: {}",
                     ending_line(plan_.session, plan_.name(), hold));
  }
  TicketInfo info = plan_.info;
  info.durable = hold.info.durable;
  info.durable->persist = *plan_.persist;
  // So that the call which made it does not take it back, should that fail to print its token.
  info.durable->companion = tickets.own().info.durable->companion;
  const Multi renewal{{hold.rewrite(info)}};
  const Time sent = step_.now();
  const Reply reply = co_await zk_.commit(renewal).or_fail(plan_.taking(), hold.path);
  if (reply.code != Code::ok) co_return Done{};
  const bool fresh = co_await can_hand_out(sent);
  if (fresh) tickets.adopted = hold.token();
  if (fresh) taken(tickets, hold, sent);
  co_return Done{};
}

}  // namespace zklock::core
