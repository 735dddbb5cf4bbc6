// acquire prints its token however late the answer to its mark has come.
#include "core/hold/durable_hold.h"

namespace zklock::core {

Task<bool> DurableHold::can_hand_out(Time /*written*/) { co_return true; }

}  // namespace zklock::core
