// A start settles its occasion before its command is known to have begun.
#include "core/runs/schedule.h"

namespace zklock::core {

bool settles(const Schedule& schedule, const Run& run) {
  return !schedule.retry_failed || run.result == RunResult::succeeded;
}

}  // namespace zklock::core
