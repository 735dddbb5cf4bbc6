// Ends all that descends from this process, which must be a subreaper.
//
// That takes no view of other processes, which /proc may hide. A process can always read its own list of
// children, their numbers stay theirs until it reaps them, and the children of a killed child become its
// own. So it kills its children, reaps, and repeats until it has none. Looking further down only saves time.
//
// The numbers that come out of this interface are those of /proc, which may belong to an outer PID namespace.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>
#include <set>
#include <vector>

#include "os/fd.h"
#include "os/poller.h"

namespace zklock::os {

// A process that has not died this long after KILL is taken to be stuck.
inline constexpr std::chrono::seconds time_to_die(5);

struct Survivor {
  pid_t pid = 0;  // 0 for none
  int error = 0;  // 0 if it took the signal, and is still there
};

class Tree {
 public:
  // Opens all that a kill will need. Throws if a kill could miss a child.
  Tree();

  // In a forked child, to which these descriptors are of no use.
  void close();

  // Sorted, and with zombies.
  std::vector<pid_t> children() const;

  // These children are no part of the tree, nor is what descends from them, until it is orphaned.
  void spare(std::vector<pid_t> children) { spared_ = std::move(children); }
  void spare_child(pid_t pid);
  // To be called after reaping, as a number that is free may next go to a process of the tree.
  void forget_reaped() noexcept;

  // Whether only spared children are left.
  bool is_gone() const;

  // Visits all that can be seen, parents first, and goes below those for which that returns true.
  void walk(const std::function<bool(pid_t)>& visit) const;
  // The number by which system calls know one of those.
  pid_t own_number(pid_t listed) const;
  // Sends the signal to all that can be seen and have not had it, and CONT so that a stopped one can act.
  void terminate(int signal, const std::set<pid_t>& have_had_it) const;

  // One pass, unless the last was too recent: passes get at most half of the time, so that whatever they
  // interrupt can go on. Returns false once the tree is gone, zombies and all. Safe in a signal handler if it
  // spares none.
  enum class Spares { yes, no };
  bool kill(Spares spares = Spares::yes) noexcept;
  // When to call kill() again, if no child's end comes first.
  Instant next_pass() const;
  // One that refused the last pass, or is stuck.
  Survivor survivor() const { return survivor_; }
  void forget_survivors();

  // Kills and reaps until the tree is gone, or for so long: by default, until a survivor can be named.
  // SIGCHLD must be blocked.
  bool end(Instant patience = time_to_die + std::chrono::milliseconds(100)) noexcept;

 private:
  int send(pid_t pid, int signal) const noexcept;
  bool is_spared(pid_t pid) const noexcept;
  bool pass(Spares spares) noexcept;

  Fd children_;
  bool foreign_ = false;  // the numbers of /proc are not ours to pass to kill(2)
  Fd reserve_;            // for the directory through which a process is then signalled
  std::vector<pid_t> spared_;
  std::atomic<bool> passing_ = false;
  bool pass_owed_ = false;
  Instant killing_since_ = Instant::max();
  Instant rested_{};
  Survivor survivor_;
};

}  // namespace zklock::os
