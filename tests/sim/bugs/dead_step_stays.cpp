// A step's time is never up.
#include "core/queue/expiry.h"

namespace zklock::core {

ServerTime removable_from(const Entry& entry) {
  if (!entry.steps.empty() || entry.in_state(HoldState::step)) return ServerTime::max();
  if (entry.left()) return entry.info.stop ? ServerTime::min() : *entry.expires();
  if (!entry.out_of_touch) return ServerTime::max();
  return entry.marked() ? *entry.expires() : ServerTime::min();
}

}  // namespace zklock::core
