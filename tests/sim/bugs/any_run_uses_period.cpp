// A backfill, or a run that is only recorded, uses up the period in which it starts.
#include "core/runs/schedule.h"

namespace zklock::core {

Cause cause_of(const Schedule& /*schedule*/) { return Cause::schedule; }

}  // namespace zklock::core
