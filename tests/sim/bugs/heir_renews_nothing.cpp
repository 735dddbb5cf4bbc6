// A keeper that takes over a step relies on its companion.
#include "core/hold/step_hold.h"

namespace zklock::core {

Task<> StepHold::keep_inherited() { co_return Done{}; }

}  // namespace zklock::core
