// A run of another --every or --from counts for the period in which its own began.
#include "core/runs/schedule.h"

namespace zklock::core {

bool is_of_calendar(const Run& run, const Calendar& /*calendar*/, const TimeZone& /*zone*/) {
  return run.period.has_value();
}

}  // namespace zklock::core
