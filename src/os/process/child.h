// A child that is forked early and waits, parked, for the word to exec. It so keeps the session, terminal and
// process group that its parent had at the time, and starting it later costs no fork.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "os/fd.h"
#include "os/process/priority.h"
#include "os/process/tree.h"
#include "os/signals.h"

namespace zklock::os {

using Variables = std::vector<std::pair<std::string, std::string>>;

// What zklock changes for itself, and its children get back.
struct Caller {
  CallerSignals signals;
  CallerPriority priority;
};

class Child {
 public:
  enum class Kind {
    command,    // in the caller's process group
    hook,       // in a session of its own, and so with a share of the processors of its own; it has no input
    killable,   // a hook under a parent of its own, whose pid and status stand for it
    lingering,  // a hook under a parent of its own, whose pid stands for it and for all that it leaves
  };

  // The child is killed if this process dies. It closes the descriptors in `unshared` at once, so that
  // whoever is at their other ends sees them close when this process ends.
  Child(const std::vector<std::string>& arguments, const Caller& caller, Kind kind,
        const std::vector<int>& unshared);

  pid_t pid() const { return pid_; }
  bool parked() const { return parked_; }
  void start(const Variables& environment);

  // Kills it: a killable one with all that it has started, a lingering one without. False if it may not be
  // signalled.
  bool end() const;

  // What is known so far.
  struct Fate {
    bool began = false;         // it got as far as exec
    bool settled = false;       // no more can come, so without an error the exec has succeeded
    int exec_error = 0;         // it then exited with 126 or 127
    Survivor survivor;          // of a killable one's tree
    std::optional<int> status;  // of a lingering one, as wait gives it
  };
  const Fate& fate();
  // Becomes readable when there is more to know.
  int news() const { return gate_.get(); }

 private:
  Kind kind_;
  pid_t pid_;
  Fd gate_;
  bool parked_ = true;
  Fate fate_;
};

struct ChildEvent {
  enum class Kind { ended, stopped, continued };
  pid_t pid;
  Kind kind;
  int code;
  int signal;
};
ChildEvent child_event(pid_t pid, int status);

struct Reaped {
  std::vector<ChildEvent> events;
  bool children_left = true;
};
// Collects, without waiting, all that has happened to any child.
Reaped reap();

// Whether a child has been continued since reap() last told of it.
bool was_continued(pid_t child);

void become_subreaper();

// A descriptor that becomes readable when the process ends.
Fd watch_process(pid_t pid);

}  // namespace zklock::os
