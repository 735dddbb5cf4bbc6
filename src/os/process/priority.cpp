#include "os/process/priority.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace zklock::os {
namespace {

constexpr int lowest_nice = -20;
constexpr int highest_real_time = 99;

rlim_t limit_of(int resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

CallerPriority::CallerPriority()
    : policy_(sched_getscheduler(0)),
      nice_(getpriority(PRIO_PROCESS, 0)),
      timer_slack_(prctl(PR_GET_TIMERSLACK)) {
  sched_getparam(0, &parameters_);
}

void CallerPriority::raise_directly(pid_t process) const {
  // Under a limit on real time, one long pass over a tree would be the killer's own end.
  const sched_param ahead{std::min(parameters_.sched_priority + 1, highest_real_time)};
  if (limit_of(RLIMIT_RTTIME) == RLIM_INFINITY && sched_setscheduler(process, SCHED_FIFO, &ahead) == 0)
    return;
  if (setpriority(PRIO_PROCESS, process, lowest_nice) == 0) return;
  const int allowed = 20 - static_cast<int>(std::min<rlim_t>(limit_of(RLIMIT_NICE), 40));
  if (allowed < nice_) setpriority(PRIO_PROCESS, process, allowed);
}

void CallerPriority::raise(std::initializer_list<pid_t> processes) const {
  // A system call filter may kill whoever so much as asks, so under one a child does the asking.
  const bool filtered = prctl(PR_GET_SECCOMP) > 0;
  if (const pid_t child = filtered ? fork() : 0; child != 0) {
    if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
    return;
  }
  if (filtered) prctl(PR_SET_DUMPABLE, 0);
  for (const pid_t process : processes) raise_directly(process);
  if (filtered) _exit(0);
}

bool CallerPriority::may_raise() const {
  const pid_t child = fork();
  if (child == 0) {
    raise({getpid()});
    const CallerPriority now;
    _exit(now.parameters_.sched_priority > parameters_.sched_priority || now.nice_ < nice_ ? 0 : 1);
  }
  int status = 1;
  return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

void CallerPriority::restore() const {
  const CallerPriority present;
  if (present.policy_ != policy_ || present.parameters_.sched_priority != parameters_.sched_priority) {
    sched_setscheduler(0, policy_, &parameters_);
    prctl(PR_SET_TIMERSLACK, timer_slack_);
  }
  if (present.nice_ < nice_) setpriority(PRIO_PROCESS, 0, nice_);
}

}  // namespace zklock::os
