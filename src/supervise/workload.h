// The keeper's children: the command, the hooks, and all that they start. It reports TreeEmpty only when the
// kernel says that the keeper, their subreaper, has no child left.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/machine.h"
#include "os/child.h"
#include "os/poller.h"
#include "supervise/job.h"

namespace zklock::supervise {

// For the front as well, which has to kill the tree when the keeper cannot.
std::string explain_refusal(pid_t pid);
os::Instant next_kill_pass(os::Instant since);

class Workload {
 public:
  using Complain = std::function<void(const std::string&)>;

  Workload(const Job& job, const os::CallerSignals& signals, Complain complain)
      : job_(job), signals_(signals), complain_(std::move(complain)) {}

  // Forks the command, if there is one, in the present process group.
  void park(const std::vector<int>& unshared);

  void start(const core::Start& start);
  void forward(int signal);
  void sweep(core::Sweep how);
  void kill_hook(core::Role role);

  void prepare(os::Poller& poller) const;
  void collect(std::vector<core::Event>& events, bool child_changed);

  // Whether orphans now come to the keeper. Until then they go to the front, and so outlive the term.
  bool adopting() const { return adopting_; }
  bool has_children() const { return has_children_; }
  bool command_in_group(pid_t group) const;

  // Kills and reaps the command if it never started, and any hook that is still about.
  void dismiss();

 private:
  void kill_tree();
  void translate(const os::ChildEvent& event, std::vector<core::Event>& events);

  const Job& job_;
  const os::CallerSignals& signals_;

  Complain complain_;
  std::map<core::Role, os::Child> children_;  // those not yet reaped, so their pids are still theirs
  std::optional<core::Sweep> sweep_;
  bool sweep_is_new_ = false;
  os::Instant killing_since_{};
  bool adopting_ = false;
  bool has_children_ = true;
  pid_t refused_ = 0;
};

}  // namespace zklock::supervise
