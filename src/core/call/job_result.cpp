#include "core/call/job_result.h"

namespace zklock::core {

Outcome JobResult::outcome(const Plan& plan) const {
  if (reason == StopReason::overran) return {Ending::overran, why};
  if (reason == StopReason::evicted) return {Ending::evicted, failure.empty() ? why : failure};
  if (reason >= StopReason::lapsed) return {Ending::lost, failure.empty() ? why : failure};
  if (command_exit) return {Ending::ran, failure, *command_exit};
  if (plan.purpose == Purpose::lead && !plan.has_command) return {Ending::done, failure};
  // Told to end before the command could start, or before acquire could print its token.
  return {Ending::interrupted, failure, {exit_code(Ending::interrupted), stop_signal}};
}

RunResult JobResult::of_run(const Plan& plan) const {
  switch (outcome(plan).ending) {
    case Ending::ran: break;
    case Ending::overran: return RunResult::overran;
    case Ending::evicted: return RunResult::evicted;
    default: return RunResult::lost;
  }
  if (!command_exit->success()) return RunResult::failed;
  // Work that was told to end before it had done so proves nothing by its success.
  const bool awaited = plan.leftovers == Leftovers::wait || plan.leftovers == Leftovers::leave_daemons;
  return stop_signal != 0 && (!finished_unasked || awaited) ? RunResult::interrupted : RunResult::succeeded;
}

bool JobResult::failed(const Plan& plan) const {
  // Whoever evicts wants the lock free.
  if (reason == StopReason::evicted) return false;
  // A daemon is not expected to finish, so stepping down in order is its success.
  if (plan.purpose == Purpose::lead)
    return (begun && !failure.empty()) || reason >= StopReason::lapsed ||
           (finished_unasked && !command_exit->success());
  return outcome(plan).ending != Ending::interrupted && of_run(plan) != RunResult::succeeded;
}

}  // namespace zklock::core
