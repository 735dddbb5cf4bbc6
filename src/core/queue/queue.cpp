#include "core/queue/queue.h"

#include <fmt/format.h>

#include <algorithm>

namespace zklock::core {
namespace {

// The server never repeats a number below exhausted_sequence. If a node made by hand does, it goes first.
bool ahead(const Ticket& other, const Ticket& own) {
  return other.sequence <= own.sequence && other.node != own.node;
}

bool same_owner(const Ticket& one, const Ticket& other) {
  return !one.owner.empty() && one.owner == other.owner;
}

bool other_home(const Ticket& one, const Ticket& other) {
  return !one.home.empty() && !other.home.empty() && one.home != other.home;
}

// The least that it can be: what a pinned ticket adds depends on who has its slot.
int weight(const Ticket& earlier, const Ticket& later) {
  if (!ahead(earlier, later)) return 0;
  if (earlier.kind != later.kind || later.kind.mode == Mode::exclusive || other_home(earlier, later) ||
      same_owner(earlier, later) || (later.pinned && earlier.slot == later.slot))
    return later.kind.limit;
  return later.kind.mode == Mode::shared || earlier.pinned ? 0 : 1;
}

int least_load(const Queue& queue, const Ticket& own) {
  int load = 0;
  for (auto other = queue.begin(); other != queue.end() && load <= own.kind.limit; ++other)
    load += weight(*other, own);
  return load;
}

std::string describe_limit(const Kind& kind) {
  return kind.limit > 1 ? fmt::format("a limit of {}", kind.limit) : "no --limit";
}

}  // namespace

// Only the head sets the terms. A dissenter further back is about to leave, and must not take others along.
std::string disagreement(const Ticket& head, const Kind& own) {
  if (head.foreign() || (head.kind.limit == own.limit && head.kind.slots == own.slots)) return {};
  if (head.kind.limit == own.limit)
    return "its holders name other slots (see zklock status); give every caller the same --slots";
  return fmt::format(
      "its holders have {} and this call has {}; give every caller the same --limit or --slots",
      describe_limit(head.kind), describe_limit(own));
}

Queue make_queue(const std::vector<std::string>& children) {
  Queue queue;
  queue.reserve(children.size());
  for (const auto& child : children) {
    if (auto ticket = parse_ticket(child)) queue.push_back(std::move(*ticket));
  }
  std::ranges::sort(queue, {}, &Ticket::sequence);
  return queue;
}

std::set<std::size_t> pins_ahead(const Queue& queue, const Ticket& own) {
  std::set<std::size_t> pins;
  for (const Ticket& other : queue) {
    if (other.pinned && other.kind == own.kind && ahead(other, own)) pins.insert(*other.slot);
  }
  return pins;
}

Turn turn_of(const Queue& queue, const Ticket& own) {
  auto pins = pins_ahead(queue, own);
  for (const Ticket& other : queue) {
    if (other.slot && weight(other, own) > 0) pins.erase(*other.slot);
  }
  const int load = least_load(queue, own) + static_cast<int>(pins.size());
  if (load == own.kind.limit) return Turn::next;
  return load < own.kind.limit ? Turn::now : Turn::later;
}

std::vector<const Ticket*> blockers_to_watch(const Queue& queue, const Ticket& own) {
  const bool blocked = turn_of(queue, own) != Turn::now;
  auto pins = least_load(queue, own) <= own.kind.limit ? pins_ahead(queue, own) : std::set<std::size_t>();
  std::vector<const Ticket*> nearest;
  int load = 0;
  for (auto other = queue.rbegin(); other != queue.rend() && load <= own.kind.limit; ++other) {
    const int added = weight(*other, own);
    const bool last_of_pin = other->pinned && ahead(*other, own) && pins.erase(*other->slot) != 0;
    if (last_of_pin || (blocked && added > 0)) nearest.push_back(&*other);
    load += added;
  }
  return nearest;
}

std::set<std::size_t> slots_to_watch(const Queue& queue, const Ticket& own) {
  if (least_load(queue, own) > own.kind.limit) return {};
  auto pins = turn_of(queue, own) == Turn::now ? std::set<std::size_t>() : pins_ahead(queue, own);
  if (own.pinned) pins.insert(*own.slot);
  return pins;
}

const Ticket* zklock_ahead(const Queue& queue, const Ticket& foreign) {
  const auto found = std::find_if(queue.rbegin(), queue.rend(), [&](const Ticket& each) {
    return !each.foreign() && ahead(each, foreign);
  });
  return found == queue.rend() ? nullptr : &*found;
}

const Ticket* find_twin(const Queue& queue, const Ticket& own) {
  if (own.owner.empty()) return nullptr;
  const auto twin = std::ranges::find(queue, own.owner, &Ticket::owner);
  return twin != queue.end() && ahead(*twin, own) ? &*twin : nullptr;
}

std::vector<bool> holders(const Queue& queue) {
  std::vector<bool> holds(queue.size());
  int load = 0;
  for (std::size_t i = 0; i < queue.size() && queue[i].kind == queue[0].kind && load < queue[0].kind.limit;
       ++i) {
    holds[i] = true;
    if (queue[0].kind.mode != Mode::shared)
      load += queue[0].kind.mode == Mode::counted ? 1 : queue[0].kind.limit;
  }
  return holds;
}

std::size_t number_in_line(const Queue& queue, const Ticket& own) {
  const auto holds = holders(queue);
  const auto index = std::ranges::find(queue, own.node, &Ticket::node) - queue.begin();
  return static_cast<std::size_t>(std::count(holds.begin(), holds.begin() + index, false)) + 1;
}

std::string other_recipe(const std::vector<std::string>& children) {
  constexpr std::size_t uuid_digits = 32;
  for (const auto& child : children) {
    const bool kazoo =
        child.size() == uuid_digits && child.find_first_not_of("0123456789abcdef") == std::string::npos;
    if (!kazoo && child != "leases") continue;
    return fmt::format(
        "{} uses that path, and would hold beside zklock; change it to {}, or choose another name",
        kazoo ? "kazoo's Semaphore" : "Curator's InterProcessSemaphoreMutex or InterProcessSemaphoreV2",
        kazoo ? "a Lock" : "an InterProcessMutex");
  }
  return {};
}

std::string objection(const Queue& queue, const Ticket& own, std::span<const std::string> enclosing_ids) {
  // Only the first counts: one further back is about to leave, and must not take others along.
  const auto first = std::ranges::find_if(queue, [](const Ticket& each) { return !each.home.empty(); });
  if (first != queue.end() && other_home(*first, own)) {
    return "an earlier caller (see zklock status) keeps its slots and records elsewhere; give every caller "
           "the same --root and chroot, and spell the name alike";
  }
  for (const Ticket& other : queue) {
    if (other.foreign() && other.style && other.style != own.style) {
      return fmt::format("another library uses it and cannot see tickets in the {} style; add --compat {}",
                         style_name(*own.style), style_name(*other.style));
    }
    // One that only renews its owner's hold does not wait for that.
    if (!other.foreign() && !same_owner(other, own) && std::ranges::count(enclosing_ids, other.id) != 0) {
      return "an enclosing zklock holds it, and waiting would deadlock; take it only once";
    }
  }
  return {};
}

}  // namespace zklock::core
