#include "core/lock/queue.h"

#include <fmt/format.h>

#include <algorithm>

namespace zklock::core {
namespace {

// The server never repeats a number below exhausted_sequence. If a node made by hand does, it goes first.
bool ahead(const Ticket& other, const Ticket& own) {
  return other.sequence <= own.sequence && other.node != own.node;
}

int weight(const Kind& earlier, const Kind& later) {
  if (earlier != later) return later.limit;
  return later.mode == Mode::shared ? 0 : 1;
}

std::string describe_limit(const Kind& kind) {
  return kind.mode == Mode::counted ? fmt::format("a limit of {}", kind.limit) : "no --limit";
}

// Only the head sets the terms. A dissenter further back is about to leave, and must not take others along.
std::string disagreement(const Ticket& head, const Kind& own) {
  if (head.foreign() || (head.kind.limit == own.limit && head.kind.slots == own.slots)) return {};
  if (head.kind.limit == own.limit)
    return "its holders name other slots (see zklock status); give every caller the same --slots";
  return fmt::format(
      "its holders have {} and this call has {}; give every caller the same --limit or --slots",
      describe_limit(head.kind), describe_limit(own));
}

}  // namespace

Queue make_queue(const std::vector<std::string>& children) {
  Queue queue;
  queue.reserve(children.size());
  for (const auto& child : children) {
    if (auto ticket = parse_ticket(child)) queue.push_back(std::move(*ticket));
  }
  std::ranges::sort(queue, {}, &Ticket::sequence);
  return queue;
}

Standing standing(const Queue& queue, const Ticket& own) {
  int load = 0;
  for (const Ticket& other : queue) {
    if (ahead(other, own)) load += weight(other.kind, own.kind);
    if (load > own.kind.limit) return Standing::waits;
  }
  return load < own.kind.limit ? Standing::holds : Standing::next;
}

std::vector<const Ticket*> blockers_to_watch(const Queue& queue, const Ticket& own) {
  std::vector<const Ticket*> nearest;
  int load = 0;
  for (auto other = queue.rbegin(); other != queue.rend() && load <= own.kind.limit; ++other) {
    const int added = ahead(*other, own) ? weight(other->kind, own.kind) : 0;
    if (added > 0) nearest.push_back(&*other);
    load += added;
  }
  if (load < own.kind.limit) nearest.clear();
  return nearest;
}

std::vector<bool> holders(const Queue& queue) {
  std::vector<bool> holds(queue.size());
  int load = 0;
  for (std::size_t i = 0; i < queue.size() && queue[i].kind == queue[0].kind && load < queue[0].kind.limit;
       ++i) {
    holds[i] = true;
    load += weight(queue[i].kind, queue[0].kind);
  }
  return holds;
}

std::string objection(const Queue& queue, const Ticket& own, std::span<const std::string> enclosing_ids) {
  for (const Ticket& other : queue) {
    if (other.foreign() && other.style && other.style != own.style) {
      return fmt::format("another library uses it and cannot see tickets in the {} style; add --compat {}",
                         style_name(*own.style), style_name(*other.style));
    }
    if (!other.foreign() && std::ranges::count(enclosing_ids, other.id) != 0) {
      return "an enclosing zklock holds it, and waiting would deadlock; take it only once";
    }
  }
  return disagreement(queue.front(), own.kind);
}

}  // namespace zklock::core
