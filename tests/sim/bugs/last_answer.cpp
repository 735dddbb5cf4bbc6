// The lease is "the last answer plus T".
#include "core/session/lease.h"

namespace zklock::core {

void Lease::answered(Proof /*proof*/, const Stamp& stamp, Time /*now*/) {
  span_.base = std::max(span_.base, stamp.sent);
}

}  // namespace zklock::core
