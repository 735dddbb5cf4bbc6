// Enforces a deadline on a process that is not running its loop. No descriptor can wake one that is stopped,
// but a timer that sends SIGCONT can; and if the loop is stuck in a call, the handler kills the descendants
// itself.
#pragma once

#include <ctime>

#include "os/poller.h"
#include "os/process/tree.h"

namespace zklock::os {

// One per process. SIGCONT must be unblocked.
class Alarm {
 public:
  explicit Alarm(Tree& tree);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  // From `wake` on the process is woken again and again; from `kill` on the tree is killed.
  // Instant::max() stands for never.
  void set(Instant wake, Instant kill);

 private:
  timer_t timer_{};
  Instant wake_ = Instant::max();
};

}  // namespace zklock::os
