// A period runs although a later one has.
#include "core/runs/schedule.h"

namespace zklock::core {

bool overtakes(const Schedule& /*schedule*/, const Run& /*run*/) { return false; }

}  // namespace zklock::core
