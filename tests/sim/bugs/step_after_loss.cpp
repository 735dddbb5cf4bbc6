// A step runs under a hold that has expired or was asked to stop.
#include "core/hold/step_hold.h"

namespace zklock::core {

Task<> StepHold::refuse_unless_held(ServerTime /*now*/) {
  if (!hold_ || !hold_->in_state(HoldState::acquired)) co_return Outcome{Ending::lost};
  co_return Done{};
}

}  // namespace zklock::core
