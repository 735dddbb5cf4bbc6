// In a long queue, a candidate reads no ticket but its own.
#include "core/lock/succession.h"

namespace zklock::core {

void shortlist(Queue& queue, const Entry& own, const std::string& /*named*/) {
  if (queue.size() > front_places) queue = {own.ticket};
}

}  // namespace zklock::core
