// Has the tree surveyed while the job runs: for a process that could not be killed, and after the command's
// end for the work that it has left. The kernel tells neither of a change of user nor of a new session.
#pragma once

#include "core/call/plan.h"
#include "core/machine/step.h"
#include "core/session/lease.h"

namespace zklock::core {

class Lookout {
 public:
  Lookout(Step& step, const Plan& plan, const LeaseSpan& lease);

  // The command has ended by itself.
  void await_leftovers();
  void advance();
  // Returns whether the wait for leftovers is over, as all that are left are daemons.
  bool hear(const Surveyed& news);

 private:
  Step& step_;
  const Plan& plan_;
  Duration heartbeat_;
  Time next_for_unkillable_;
  Time next_for_work_ = never;
  Time command_ended_;
  bool work_told_ = false;
};

}  // namespace zklock::core
