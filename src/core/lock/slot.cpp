#include "core/lock/slot.h"

#include "base/text.h"

namespace zklock::core {
namespace {

std::vector<std::size_t> free_slots(const LockPlan& plan, const Reply& listing) {
  const std::set<std::string> used(listing.children.begin(), listing.children.end());
  std::vector<std::size_t> free;
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    if (!used.contains(encode_name(plan.slots[index]))) free.push_back(index);
  }
  return free;
}

}  // namespace

Task<std::size_t> take_slot(Client& zk, const LockPlan& plan, Entry holder) {
  const std::string action = "take a slot of " + quote(plan.names.front());
  Client::Directory slots{plan.layout.slots(plan.names.front()), NodeKind::container};
  for (std::size_t choice = 0;;) {
    const Reply listing = co_await zk.list(slots.path, true);
    if (is_refusal(listing)) co_return refusal(action, slots.path, listing);
    slots.known_missing = listing.code == Code::no_node;
    const auto free = free_slots(plan, listing);
    if (free.empty()) {
      // Possible only while a holder whose ticket was deleted by hand is stopping.
      co_await zk.until([&] { return !zk.watching(slots.path); });
      continue;
    }

    const std::size_t index = free[choice % free.size()];
    const std::string path = slots.path + '/' + encode_name(plan.slots[index]);
    const Multi take{{Check{holder.path}, Create{path, write_slot(holder.ticket.node), NodeKind::ephemeral}}};
    const Reply reply = co_await zk.create(take, slots, action);
    if (is_refusal(reply)) co_return refusal(action, slots.path, reply);
    if (reply.code == Code::ok) co_return index;
    if (reply.repeated) {
      const Reply slot = co_await zk.get(path);
      if (read_slot(slot.text) == holder.ticket.node) co_return index;
    }
    // Holders that were admitted together spread out, instead of colliding again.
    choice = static_cast<std::size_t>(holder.ticket.sequence);
  }
}

}  // namespace zklock::core
