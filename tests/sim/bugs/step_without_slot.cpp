// A step is not told of its hold's slot.
#include "core/hold/step_hold.h"

namespace zklock::core {

void StepHold::describe_to_job(const Tickets& /*tickets*/, Environment& /*variables*/,
                               std::vector<std::string>& /*held*/) const {}

}  // namespace zklock::core
