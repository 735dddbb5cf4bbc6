// Closing the session is taken for the release of a durable ticket.
#include "core/hold/durable_hold.h"

namespace zklock::core {

Task<bool> DurableHold::release(Leaving& /*leaving*/, Release /*how*/) { co_return true; }

}  // namespace zklock::core
