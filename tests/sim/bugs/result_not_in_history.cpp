// A run's node in the history is written only at its start.
#include "core/runs/recent_runs.h"

namespace zklock::core {

std::vector<Run> add_result(RunRecord& record, RunResult result, std::optional<int> /*exit_status*/) {
  record.last_run->result = result;
  if (result == RunResult::succeeded) record.last_success = record.last_run;
  return {};
}

}  // namespace zklock::core
