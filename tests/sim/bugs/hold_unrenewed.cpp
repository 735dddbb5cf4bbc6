// A step renews only its own ticket.
#include "core/hold/step_hold.h"

namespace zklock::core {

Task<> StepHold::mind_hold(Tickets& /*tickets*/) { co_return Done{}; }

}  // namespace zklock::core
