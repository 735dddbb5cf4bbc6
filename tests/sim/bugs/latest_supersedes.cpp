// The later arrival wins, whatever its order. That is judged by a rival's name, and again by its data.
#include "core/queue/rivals.h"

namespace zklock::core {

std::vector<const Ticket*> possible_rivals(const Queue& queue, const Entry& own, bool holds, bool /*force*/) {
  const Ticket& last = queue.back();
  if (holds || !last.supersedes || last.node == own.ticket.node) return {};
  return {&last};
}

bool is_superseded(const Entry& own, const Entry& rival, bool /*force*/) {
  return rival.token() > own.token();
}

}  // namespace zklock::core
