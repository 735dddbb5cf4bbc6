#include "supervise/job_control.h"

namespace zklock::supervise {

JobControl::Reach JobControl::hear(const os::SignalQueue::Arrival& arrival, CommandState command) {
  switch (arrival.signal) {
    case SIGCONT:
      // The kernel's is for the keeper's death, or has gone to the whole group.
      if (arrival.from_kernel) return Reach::front;
      stop_signal_ = 0;
      return std::exchange(stopped_, false) ? Reach::group : Reach::command;
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU:
      stop_signal_ = arrival.signal;
      asked_ = os::now();
      awaits_command_ = !arrival.from_kernel && command == CommandState::running;
      return awaits_command_ ? Reach::command : Reach::front;
    case SIGINT:
    case SIGQUIT:
    case SIGWINCH: return arrival.from_kernel ? Reach::group : Reach::command;
    default: return Reach::command;
  }
}

void JobControl::advance(CommandState command) {
  // A stop of the command long afterwards has another cause, and so may its end.
  if (awaits_command_ && os::now() - asked_ > std::chrono::seconds(10)) stop_signal_ = 0;
  if (stop_signal_ == 0 || (awaits_command_ && command != CommandState::stopped)) return;
  stopped_ = true;
  os::stop_for(std::exchange(stop_signal_, 0));
}

}  // namespace zklock::supervise
