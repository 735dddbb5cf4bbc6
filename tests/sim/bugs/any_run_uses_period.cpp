// A backfill, or a run that is only recorded, uses up the period in which it starts.
#include "core/lock/schedule.h"

namespace zklock::core {

Cause Schedule::cause() const { return Cause::schedule; }

}  // namespace zklock::core
