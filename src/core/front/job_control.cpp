#include "core/front/job_control.h"

#include <csignal>
#include <utility>

namespace zklock::core {

bool asks_to_end(const Signalled& event, Purpose purpose) {
  if (event.ignored) return false;
  if (event.signal == SIGHUP) return purpose != Purpose::lead;
  return event.signal == SIGTERM || event.signal == SIGINT || event.signal == SIGQUIT;
}

bool is_job_control(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU || signal == SIGCONT;
}

Spread::To Spread::judge(int signal, const Sightings& seen) {
  if (!seen.witness) return To::front;
  if (!seen.keeper) return To::group;
  // A service manager or an enclosing zklock signals every process. Anybody else may have picked zklock's
  // own, as by their program, and a signal that is lost does more harm than one that is doubled. So may an
  // ancestor that has to ask again.
  return seen.from_ancestor && std::exchange(last_to_all_, signal) != signal ? To::all : To::front;
}

Duration time_to_spread(int signal) {
  const bool ends = signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
  return std::chrono::milliseconds(ends ? 25 : 0);
}

JobControl::Reach JobControl::hear(Time now, int signal, bool from_kernel, CommandState command) {
  switch (signal) {
    case SIGCONT:
      // The kernel's is for the keeper's death, or has gone to the whole group.
      if (from_kernel) return Reach::front;
      stop_signal_ = 0;
      return std::exchange(stopped_, false) ? Reach::group : Reach::command;
    case SIGTSTP:
    case SIGTTIN:
    case SIGTTOU:
      stop_signal_ = signal;
      asked_ = now;
      awaits_command_ = !from_kernel && command == CommandState::running;
      return awaits_command_ ? Reach::command : Reach::front;
    case SIGINT:
    case SIGQUIT:
    case SIGWINCH: return from_kernel ? Reach::group : Reach::command;
    default: return Reach::command;
  }
}

int JobControl::take_stop(Time now, CommandState command) {
  // A stop of the command long afterwards has another cause, and so may its end.
  if (awaits_command_ && now - asked_ > std::chrono::seconds(10)) stop_signal_ = 0;
  if (stop_signal_ == 0 || (awaits_command_ && command != CommandState::stopped)) return 0;
  stopped_ = true;
  return std::exchange(stop_signal_, 0);
}

}  // namespace zklock::core
