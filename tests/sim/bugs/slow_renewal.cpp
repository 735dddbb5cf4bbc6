// The renewals leave too little of --persist for an outage.
#include "core/hold/durable_hold.h"

namespace zklock::core {

Duration DurableHold::interval() const { return *plan_.persist / 3; }

}  // namespace zklock::core
