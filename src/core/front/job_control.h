// Whom a signal to the front has reached already, and when the front itself stops. A shell watches only the
// front, so that must stop when the job does, and not while the command runs on.
#pragma once

#include "core/plan/plan.h"

namespace zklock::core {

// Whether a signal asks zklock to end, rather than being just a message for the command.
bool asks_to_end(const Signalled& event, Purpose purpose);
// These act on the command even while it is parked.
bool is_job_control(int signal);

// One that is parked counts as running.
enum class CommandState { absent, running, stopped };

// How far a signal has got without zklock's help. A witness in the caller's process group tells whether it
// was sent to that group, in which the keeper is not.
class Spread {
 public:
  enum class To { front, group, all };
  struct Sightings {
    bool witness = false;
    bool keeper = false;
    bool from_ancestor = false;
  };
  To judge(int signal, const Sightings& seen);

 private:
  int last_to_all_ = 0;
};

// How long the witness is given to get that signal too, from one who sends it to each process in turn.
Duration time_to_spread(int signal);

class JobControl {
 public:
  enum class Reach {
    front,    // it is nothing to the command
    group,    // it may have gone to the command as well
    command,  // it is for the command, which has not had it
  };
  Reach hear(Time now, int signal, bool from_kernel, CommandState command);

  // The signal by which the front is to stop now, or 0.
  int take_stop(Time now, CommandState command);

 private:
  int stop_signal_ = 0;
  bool awaits_command_ = false;  // which may handle the signal, and not stop
  Time asked_;
  bool stopped_ = false;  // by a signal that no CONT has answered yet
};

}  // namespace zklock::core
