#include "core/hold/slot.h"

#include <algorithm>

#include "core/queue/expiry.h"

namespace zklock::core {
namespace {

// Indexes into the plan's slots.
std::vector<std::size_t> allowed_slots(const Plan& plan, const Queue& queue, const Ticket& holder) {
  const auto names = plan.numbered_slots();
  std::set<std::string_view> reserved;
  for (const std::size_t pin : pins_ahead(queue, holder)) reserved.insert(names[pin]);
  std::vector<std::size_t> allowed;
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const std::string& name = plan.slots[index];
    if (plan.pin ? name == *plan.pin : !reserved.contains(name)) allowed.push_back(index);
  }
  return allowed;
}

}  // namespace

Task<> clear_if_orphaned(Client& zk, const Plan& plan, std::string path) {
  const Reply slot = co_await zk.get(path);
  const std::string ticket = read_slot(slot.text);
  if (!parse_ticket(ticket) || !parse_path('/' + ticket)) co_return Done{};
  const std::string ticket_path = plan.layout.lock(plan.name()) + '/' + ticket;
  for (;;) {
    const Reply reply = co_await zk.get(ticket_path, true);
    if (reply.code == Code::no_node) break;
    co_await zk.until_changed(ticket_path);
  }
  Multi clear;
  delete_durable_slot(clear, path, ticket);
  co_await zk.commit(clear).or_fail(slot_action(plan), path);
  co_return Done{};
}

std::optional<std::string> slot_name(const Entry& entry) {
  const auto& path = entry.info.durable->slot;
  return path ? std::optional(decode_name(last_component(*path))) : std::nullopt;
}

bool has_other_slot(const Entry& hold, const Plan& plan) {
  return plan.pin && slot_name(hold).value_or(*plan.pin) != *plan.pin;
}

Task<FreeSlot> find_slot(Client& zk, const Plan& plan, const Queue& queue, Ticket holder, bool collided) {
  const std::string& name = plan.name();
  Client::Directory slots{plan.layout.slots(name), NodeKind::container};
  for (;;) {
    const Reply listing = co_await zk.list(slots.path, true).or_fail(slot_action(plan));
    slots.likely_missing = listing.code == Code::no_node;
    const std::set<std::string> used(listing.children.begin(), listing.children.end());
    const auto allowed = allowed_slots(plan, queue, holder);
    auto free = allowed;
    std::erase_if(free, [&](std::size_t index) { return used.contains(encode_name(plan.slots[index])); });
    if (!free.empty()) {
      // Holders that were admitted together spread out, instead of colliding again.
      const std::size_t index = free[collided ? static_cast<std::size_t>(holder.sequence) % free.size() : 0];
      co_return FreeSlot{index, plan.layout.slot(name, plan.slots[index]), slots};
    }

    // The queue has admitted it, so a ticket has gone without its slot, or a pin was not honoured.
    std::vector<Task<>> clearings;
    clearings.reserve(allowed.size());
    for (const std::size_t index : allowed)
      clearings.push_back(clear_if_orphaned(zk, plan, plan.layout.slot(name, plan.slots[index])));
    const auto refused = [&] {
      return std::ranges::find_if(clearings, [](const Task<>& each) { return each.outcome().has_value(); });
    };
    co_await zk.until([&] {
      return !zk.watching(slots.path) || refused() != clearings.end() ||
             allowed_slots(plan, queue, holder) != allowed;
    });
    if (refused() != clearings.end()) co_return *refused()->outcome();
  }
}

}  // namespace zklock::core
