// A handshake renews the lease, although a deposed leader may have answered it.
#include "core/session/lease.h"

namespace zklock::core {

void Lease::resumed(Time dialed, Duration /*timeout*/) {
  recent_.clear();
  span_.base = ripe_ = reported_ = dialed;
}

}  // namespace zklock::core
