// A durable hold is given up when its session expires.
#include "core/hold/durable_hold.h"

namespace zklock::core {

bool DurableHold::survives_session() { return false; }

}  // namespace zklock::core
