// Attempts are not counted.
#include "core/runs/schedule.h"

namespace zklock::core {

std::optional<Outcome> verdict(const Schedule& schedule, const Evidence& evidence) {
  for (const Run& run : evidence.record.recent) {
    if (!schedule.force && run.result == RunResult::succeeded) return Outcome{Ending::skipped};
  }
  return std::nullopt;
}

}  // namespace zklock::core
