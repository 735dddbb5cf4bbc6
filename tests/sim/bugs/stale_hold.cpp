// acquire prints its token however late the answer to its mark has come.
#include "core/call/durable_hold.h"

namespace zklock::core {

bool DurableHold::too_old_to_hand_out(Time /*written*/) const { return false; }

}  // namespace zklock::core
