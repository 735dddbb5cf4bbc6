// The referee's part for the admin commands: whatever one reports must have been true at some moment of its
// run, and it must have touched nothing but what it was asked to.
#pragma once

#include "core/admin/commands.h"
#include "history.h"

namespace zklock::sim {

struct Audit {
  void status(const core::Locks& locks, const std::optional<std::string>& only) const;
  // Whether status --watch has caught up with all that happened before the window began.
  bool is_current(const core::Locks& locks, const std::optional<std::string>& only) const;
  void check(core::Ending ending, core::Token token, Moment last_request) const;
  void check(core::Ending ending, const std::string& owner, Moment last_request) const;
  void check_leader(core::Ending ending, const std::string& id, Moment last_request) const;
  void hand_over(core::Ending ending, const core::StopPlan& plan, const std::string& id) const;
  void evict(core::Ending ending, const core::StopPlan& plan) const;
  void release(core::Ending ending, const core::StopPlan& plan, bool was_released, const Znodes& truth) const;

  void release(core::Ending ending, const std::string& owner, bool is_only_one, const Znodes& truth) const;

  History& history;
  Moment from;
  Moment to;
  bool limited = false;  // by -w
};

}  // namespace zklock::sim
