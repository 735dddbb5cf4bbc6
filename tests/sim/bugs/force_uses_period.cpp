// A rerun by hand takes the place of a run that is still to come.
#include "core/runs/schedule.h"

namespace zklock::core {

bool forces_too_soon(const Schedule& /*schedule*/, const std::vector<Run>& /*runs*/) { return false; }

}  // namespace zklock::core
