// The keeper's children: the command, the hooks, and all that they start. It reports TreeEmpty only when the
// kernel says that the keeper, their subreaper, has no child left but one that is spared.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "core/machine/step.h"
#include "os/poller.h"
#include "os/process/child.h"
#include "supervise/killer.h"
#include "supervise/setup.h"

namespace zklock::supervise {

class Children {
 public:
  Children(const Setup& setup, const os::Caller& caller, os::Tree& tree, const Complain& complain)
      : setup_(setup), caller_(caller), tree_(tree), complain_(complain), killer_(tree, complain) {}

  // Forks the command, if there is one, in the present process group. For `unshared`, see os::Child.
  void park(const std::vector<int>& unshared);

  void start(const core::Start& start, const std::vector<int>& unshared);
  void forward(int signal);
  void end_tree(const core::EndTree& end);
  void kill_hook(core::Role role);
  core::Surveyed survey(core::Sought sought) const;
  // Somebody else has sent TERM to that process group or, without one, to all.
  void note_term(std::optional<pid_t> group);

  void prepare(os::Poller& poller) const;
  void collect(std::vector<core::Event>& events, bool child_changed);

  bool has_children() const { return has_children_; }
  core::CommandState command_state() const;
  bool command_in_group(pid_t group) const;

  // Kills and reaps the command if it never started, and any hook that is still about.
  void dismiss();

 private:
  void translate(const os::ChildEvent& event, std::vector<core::Event>& events);
  void hear_exec(std::vector<core::Event>& events);
  void hear_lingering(std::vector<core::Event>& events);
  bool hear_fate(core::Role role, os::Child& child);

  const Setup& setup_;
  const os::Caller& caller_;
  os::Tree& tree_;
  Complain complain_;
  Killer killer_;
  std::map<core::Role, os::Child> running_;  // those not yet reaped, so their pids are still theirs
  std::set<core::Role> lingering_;           // those of them whose hook has ended
  std::set<pid_t> sessions_;  // that the command can have been in: the caller's, and one of its own
  std::set<pid_t> have_had_term_;
  bool awaits_exec_ = false;
  bool sparing_ = false;
  bool ending_tree_ = false;
  bool ending_is_new_ = false;
  bool has_children_ = true;
  bool command_stopped_ = false;
};

}  // namespace zklock::supervise
