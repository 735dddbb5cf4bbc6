// The first waiter holds too.
#include <algorithm>

#include "core/queue/queue.h"

namespace zklock::core {

Turn turn_of(const Queue& queue, const Ticket& own) {
  const auto ahead = std::count_if(queue.begin(), queue.end(),
                                   [&](const Ticket& other) { return other.sequence < own.sequence; });
  return ahead <= own.kind.limit ? Turn::now : Turn::later;
}

}  // namespace zklock::core
