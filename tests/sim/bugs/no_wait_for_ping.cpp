// The second request leaves no time for the leader's ping.
#include "core/session/lease.h"

namespace zklock::core {

Lease::Stamp Lease::stamp(Time now) {
  for (; !recent_.empty() && recent_.front().answered < now; recent_.pop_front())
    ripe_ = recent_.front().sent;
  return {now, ripe_, reported_};
}

}  // namespace zklock::core
