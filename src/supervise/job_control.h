// Whom a signal to the front has reached already, and when the front itself stops. A shell watches only the
// front, so that must stop when the job does, and not while the command runs on.
#pragma once

#include "os/poller.h"
#include "os/signals.h"
#include "supervise/setup.h"

namespace zklock::supervise {

class JobControl {
 public:
  enum class Reach {
    front,    // it is nothing to the command
    group,    // it may have gone to the command as well
    command,  // it is for the command, which has not had it
  };
  Reach hear(const os::SignalQueue::Arrival& arrival, CommandState command);

  // Stops this process if that is due, and returns when it is continued.
  void advance(CommandState command);

 private:
  int stop_signal_ = 0;
  bool awaits_command_ = false;  // which may handle the signal, and not stop
  os::Instant asked_{};
  bool stopped_ = false;  // by a signal that no CONT has answered yet
};

}  // namespace zklock::supervise
