#include "core/hold/ephemeral_hold.h"

#include "core/hold/receipt.h"
#include "core/hold/slot.h"
#include "core/queue/join.h"

namespace zklock::core {

Task<Entry> EphemeralHold::join(std::string name, std::string id, TicketInfo info) {
  return join_queue(zk_, plan_, name, id, info);
}

Task<> EphemeralHold::take(Tickets& tickets, InTurn in_turn) {
  co_await zk_.until([&] { return in_turn() != nullptr; });
  if (plan_.kind.mode == Mode::counted)
    tickets.slot = co_await take_slot(tickets.last().queue(), tickets.own());
  if (plan_.purpose != Purpose::acquire) co_return Done{};
  co_await zk_.until([&] { return tickets.last().holds() && lease_is_fresh(); });
  const Task<> pruning = prune_receipts(zk_, plan_);
  co_return co_await leave_receipt(tickets.own().token());
}

Task<std::size_t> EphemeralHold::take_slot(const Queue& queue, Entry holder) {
  for (bool collided = false;; collided = true) {
    const FreeSlot slot = co_await find_slot(zk_, plan_, queue, holder.ticket, collided);
    const Multi take{
        {Check{holder.path}, Create{slot.path, write_slot(holder.ticket.node), NodeKind::ephemeral}}};
    const Reply reply = co_await zk_.create(take, slot.directory, slot_action(plan_));
    if (is_refusal(reply)) co_return refusal(slot_action(plan_), slot.directory.path, reply);
    if (reply.code == Code::ok) co_return slot.index;
    if (!reply.repeated) continue;
    const Reply taken = co_await zk_.get(slot.path);
    if (read_slot(taken.text) == holder.ticket.node) co_return slot.index;
  }
}

Task<> EphemeralHold::leave_receipt(Token token) {
  const std::string action = "acquire lock " + plan_.quoted();
  const Client::Directory receipts{plan_.layout.receipts(plan_.name()), NodeKind::container, true};
  const Create create{plan_.layout.receipt(plan_.name(), token), write_receipt()};
  // Nobody else has this token, so a receipt that exists already is from an earlier try.
  const Reply reply = co_await zk_.create(create, receipts, action);
  if (reply.code != Code::ok && reply.code != Code::node_exists)
    co_return refusal(action, create.path, reply);
  co_return Done{};
}

// A waiter further back needs no lease yet.
std::vector<std::string> EphemeralHold::for_heartbeat(const Tickets& tickets) const {
  std::vector<std::string> paths;
  if (!tickets.last().near() || tickets.gone()) return paths;
  for (const Entry& entry : tickets.entries()) paths.push_back(entry.path);
  return paths;
}

// The receipt stays if the hold was cut short, for release to find.
Task<bool> EphemeralHold::release(Leaving& leaving, Release how) {
  if (plan_.purpose != Purpose::acquire || !how.in_order) co_return true;
  const std::string receipt = plan_.layout.receipt(plan_.name(), *how.tally.token);
  co_await leaving.attend(remove_receipt(zk_, plan_.name(), receipt), true);
  co_return true;
}

}  // namespace zklock::core
