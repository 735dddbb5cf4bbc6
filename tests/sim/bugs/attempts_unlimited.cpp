// Attempts are not counted.
#include "core/lock/schedule.h"

namespace zklock::core {

std::optional<Outcome> verdict(const Schedule& schedule, const RunRecord& /*record*/,
                               const std::vector<Run>& runs, bool /*holds*/) {
  for (const Run& run : runs) {
    if (!schedule.force && run.result == RunResult::succeeded) return Outcome{Ending::skipped};
  }
  return std::nullopt;
}

}  // namespace zklock::core
