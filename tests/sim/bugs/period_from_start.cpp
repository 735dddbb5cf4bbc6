// A run counts for the period in which it started by ZooKeeper's clock, whatever its caller's showed.
#include "core/lock/schedule.h"

namespace zklock::core {

bool is_for_occasion(const Schedule& schedule, ServerTime arrival, const Run& run) {
  if (schedule.once) return run.key == schedule.once;
  if (schedule.period) return *run.started >= schedule.period->start.time;
  return schedule.min_interval && arrival - *run.started < *schedule.min_interval;
}

}  // namespace zklock::core
