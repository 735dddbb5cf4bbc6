// The heartbeat leaves too little of the lease for an outage.
#include "core/session/heartbeat.h"

namespace zklock::core {

void Heartbeat::schedule(bool /*leased*/) { next_ = step_.now() + session_.span().timeout / 3; }

}  // namespace zklock::core
