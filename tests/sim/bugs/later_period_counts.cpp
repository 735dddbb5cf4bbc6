// A caller skips for the run of a later period, though its own has had none.
#include "core/runs/schedule.h"

namespace zklock::core {

bool is_for_occasion(const Schedule& schedule, ServerTime arrival, const Run& run) {
  if (schedule.period) return run.period && run.period->time >= schedule.period->start.time;
  return schedule.min_interval && arrival - *run.started < *schedule.min_interval;
}

}  // namespace zklock::core
