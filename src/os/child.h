// A child that is forked early and waits, parked, for the word to exec. It so keeps the session, terminal and
// process group that its parent had at the time, and starting it later costs no fork.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "os/fd.h"
#include "os/signals.h"

namespace zklock::os {

using Variables = std::vector<std::pair<std::string, std::string>>;

class Child {
 public:
  enum class Group {
    callers,
    own,  // and with /dev/null for input
  };

  // The child is killed if this process dies. It closes the descriptors in `unshared` at once, so that
  // whoever is at their other ends sees them close when this process ends.
  Child(const std::vector<std::string>& arguments, const CallerSignals& signals, Group group,
        const std::vector<int>& unshared = {});

  pid_t pid() const { return pid_; }
  bool parked() const { return parked_; }
  void start(const Variables& environment);

  // After it has ended: the errno of its exec, if that failed. It then exited with 126 or 127.
  std::optional<int> exec_error() const;

 private:
  pid_t pid_;
  Fd gate_;
  bool parked_ = true;
};

struct ChildEvent {
  enum class Kind { ended, stopped, continued };
  pid_t pid;
  Kind kind;
  int code;
  int signal;
};
struct Reaped {
  std::vector<ChildEvent> events;
  bool children_left = true;
};
// Collects, without waiting, all that has happened to any child.
Reaped reap();

void become_subreaper();

// A descriptor that becomes readable when the process ends.
Fd watch_process(pid_t pid);

}  // namespace zklock::os
