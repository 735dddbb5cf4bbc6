// A success makes every run before it irrelevant, even that of a later period.
#include "core/runs/recent_runs.h"

namespace zklock::core {

bool outdoes(const Run& /*success*/, const Run& earlier, ServerTime /*now*/) { return !earlier.key; }

}  // namespace zklock::core
