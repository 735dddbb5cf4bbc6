// Has the tree surveyed while the job runs: for a process that could not be killed, and after the command's
// end for the work that it has left. The kernel tells neither of a change of user nor of a new session.
#pragma once

#include "core/plan/part.h"

namespace zklock::core {

class Lookout : Part {
 public:
  Lookout(const Part& call, Duration lease)
      : Part(call), heartbeat_(std::min(plan_.session.timeout, lease) / 8) {}

  // The command has ended by itself.
  void await_leftovers();
  void advance();

  // For the command of a leader, which has ended by itself. Says so if it has crashed, or only forked.
  void daemon_ended(const Exit& exit);
  void tell_of_orphans(const std::vector<Process>& found);

  // Returns whether the wait for leftovers is over, as all that are left are daemons.
  bool hear(const Surveyed& news);

 private:
  Duration heartbeat_;
  Time next_for_unkillable_ =
      plan_.may_start_unkillable && plan_.needs_kill() ? step_.now() + heartbeat_ : never;
  Time next_for_work_ = never;
  Time command_ended_;
  bool work_told_ = false;
};

}  // namespace zklock::core
