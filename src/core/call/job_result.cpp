// What a Job says of itself: to the caller, to the run record, and to those who watch an election.
#include "base/text.h"
#include "core/call/job.h"

namespace zklock::core {

std::string Job::role() const {
  if (reason_ != StopReason::none) return begun_ ? "stepping down" : "";
  if (const auto* electing = std::get_if<Electing>(&state_))
    return electing->hook == Role::fence ? "fencing " + printable(fenced_) : "elected; running on-elect";
  return serving() ? "leader" : "";
}

Phase Job::phase() const {
  if (!begun_) return Phase::standing;
  if (reason_ != StopReason::none) return Phase::stopping;
  return serving() ? Phase::ready : Phase::elected;
}

Outcome Job::outcome() const {
  if (reason_ == StopReason::overran) return {Ending::overran, why_};
  if (reason_ == StopReason::evicted) return {Ending::evicted, hook_failed() ? failure_ : why_};
  if (reason_ >= StopReason::lapsed) return {Ending::lost, hook_failed() ? failure_ : why_};
  if (command_exit_) return {Ending::ran, failure_, *command_exit_};
  if (plan_.purpose == Purpose::lead && !plan_.has_command) return {Ending::done, failure_};
  // Told to end before the command could start, or before acquire could hand over its token.
  return {Ending::interrupted, failure_, {exit_code(Ending::interrupted), stop_signal_}};
}

RunResult Job::result() const {
  switch (outcome().ending) {
    case Ending::ran: break;
    case Ending::overran: return RunResult::overran;
    case Ending::evicted: return RunResult::evicted;
    default: return RunResult::lost;
  }
  if (!command_exit_->success()) return RunResult::failed;
  // Work that was told to end before it had done so proves nothing by its success.
  const bool awaited = plan_.leftovers == Leftovers::wait || plan_.leftovers == Leftovers::leave_daemons;
  const bool interrupted = stop_signal_ != 0 && (!finished_unasked_ || awaited);
  return interrupted ? RunResult::interrupted : RunResult::succeeded;
}

bool Job::failed() const {
  // Whoever evicts wants the lock free.
  if (reason_ == StopReason::evicted) return false;
  // A daemon is not expected to finish, so stepping down in order is its success.
  if (plan_.purpose == Purpose::lead)
    return (begun_ && hook_failed()) || reason_ >= StopReason::lapsed ||
           (finished_unasked_ && !command_exit_->success());
  return outcome().ending != Ending::interrupted && result() != RunResult::succeeded;
}

}  // namespace zklock::core
