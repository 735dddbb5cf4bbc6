#include "core/lock/slot.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace zklock::core {
namespace {

std::string slot_action(const LockPlan& plan) { return "take a slot of " + quote(plan.names.front()); }

// Indexes into the plan's slots.
std::vector<std::size_t> allowed_slots(const LockPlan& plan, const Queue& queue, const Ticket& holder) {
  const auto names = numbered_slots(plan);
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

Task<> clear_if_orphaned(Client& zk, const LockPlan& plan, std::string path) {
  const Reply slot = co_await zk.get(path);
  const std::string ticket = read_slot(slot.text);
  if (!parse_ticket(ticket) || !parse_path('/' + ticket)) co_return Done{};
  const std::string ticket_path = plan.layout.lock(plan.names.front()) + '/' + ticket;
  for (;;) {
    const Reply reply = co_await zk.get(ticket_path, true);
    if (reply.code == Code::no_node) break;
    co_await zk.until([&] { return !zk.watching(ticket_path); });
  }
  Multi clear;
  delete_durable_slot(clear, path, ticket);
  const Reply reply = co_await zk.commit(clear);
  if (is_refusal(reply)) co_return refusal(slot_action(plan), path, reply);
  co_return Done{};
}

std::vector<std::string> numbered_slots(const LockPlan& plan) {
  std::vector<std::string> names = plan.slots;
  std::ranges::sort(names);
  return names;
}

std::optional<std::size_t> pin_of(const LockPlan& plan) {
  if (!plan.pin || plan.kind.mode != Mode::counted) return std::nullopt;
  return std::ranges::count_if(plan.slots, [&](const std::string& name) { return name < *plan.pin; });
}

Task<FreeSlot> find_slot(Client& zk, const LockPlan& plan, const Queue& queue, Ticket holder, bool collided) {
  const std::string& name = plan.names.front();
  Client::Directory slots{plan.layout.slots(name), NodeKind::container};
  for (;;) {
    const Reply listing = co_await zk.list(slots.path, true);
    if (is_refusal(listing)) co_return refusal(slot_action(plan), slots.path, listing);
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

Task<std::size_t> take_slot(Client& zk, const LockPlan& plan, const Queue& queue, Entry holder) {
  for (bool collided = false;; collided = true) {
    const FreeSlot slot = co_await find_slot(zk, plan, queue, holder.ticket, collided);
    const Multi take{
        {Check{holder.path}, Create{slot.path, write_slot(holder.ticket.node), NodeKind::ephemeral}}};
    const Reply reply = co_await zk.create(take, slot.directory, slot_action(plan));
    if (is_refusal(reply)) co_return refusal(slot_action(plan), slot.directory.path, reply);
    if (reply.code == Code::ok) co_return slot.index;
    if (!reply.repeated) continue;
    const Reply taken = co_await zk.get(slot.path);
    if (read_slot(taken.text) == holder.ticket.node) co_return slot.index;
  }
}

void create_durable_slot(Multi& transaction, const std::string& path, std::string_view ticket_node) {
  transaction.steps.emplace_back(Create{path, write_slot(ticket_node)});
  transaction.steps.emplace_back(Create{fmt::format("{}/{}", path, ticket_node)});
}

void delete_durable_slot(Multi& transaction, const std::string& path, std::string_view ticket_node) {
  transaction.steps.emplace_back(Delete{fmt::format("{}/{}", path, ticket_node)});
  transaction.steps.emplace_back(Delete{path});
}

}  // namespace zklock::core
