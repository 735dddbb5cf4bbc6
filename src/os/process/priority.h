// A busy tree can leave its killer without a processor for many seconds, unless the killer goes first.
#pragma once

#include <sched.h>
#include <sys/types.h>

#include <initializer_list>

namespace zklock::os {

// How this process was scheduled when it started.
class CallerPriority {
 public:
  CallerPriority();

  // Puts the processes ahead of any that have the caller's priority, as far as that is allowed: in real time,
  // or else by their nice value.
  void raise(std::initializer_list<pid_t> processes) const;

  // Whether that has any effect. It tries it on a child.
  bool may_raise() const;

  // For a child of one that was raised.
  void restore() const;

 private:
  void raise_directly(pid_t process) const;

  int policy_;
  sched_param parameters_{};
  int nice_;
  int timer_slack_;  // which real time sets to zero
};

}  // namespace zklock::os
