// The first waiter holds too.
#include <algorithm>

#include "core/lock/queue.h"

namespace zklock::core {

Standing standing(const Queue& queue, const Ticket& own) {
  const auto ahead = std::count_if(queue.begin(), queue.end(),
                                   [&](const Ticket& other) { return other.sequence < own.sequence; });
  return ahead <= own.kind.limit ? Standing::holds : Standing::waits;
}

}  // namespace zklock::core
