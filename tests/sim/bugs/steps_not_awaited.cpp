// A hold's time is up whatever runs under it.
#include "core/queue/expiry.h"

namespace zklock::core {

ServerTime removable_from(const Entry& entry) {
  if (entry.left()) return entry.info.stop ? ServerTime::min() : *entry.expires();
  if (!entry.out_of_touch) return ServerTime::max();
  return entry.marked() ? *entry.expires() : ServerTime::min();
}

}  // namespace zklock::core
