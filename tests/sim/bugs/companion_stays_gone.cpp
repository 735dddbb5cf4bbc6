// A holder does not make its companion again in a new session.
#include "core/hold/durable_hold.h"

namespace zklock::core {

Task<> DurableHold::keep_companion(Tickets& /*tickets*/) { co_return Done{}; }

}  // namespace zklock::core
