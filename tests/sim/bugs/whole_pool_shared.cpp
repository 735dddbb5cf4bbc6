// Who takes the whole pool counts as one holder.
#include <algorithm>

#include "core/queue/queue.h"

namespace zklock::core {

Turn turn_of(const Queue& queue, const Ticket& own) {
  const auto ahead =
      std::ranges::count_if(queue, [&](const Ticket& each) { return each.sequence < own.sequence; });
  if (ahead == own.kind.limit) return Turn::next;
  return ahead < own.kind.limit ? Turn::now : Turn::later;
}

}  // namespace zklock::core
