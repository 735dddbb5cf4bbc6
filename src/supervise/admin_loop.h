// Runs admin commands in this very process: they start nothing, so they need no keeper.
#pragma once

#include <deque>
#include <functional>

#include "core/admin/admin.h"
#include "zk/link.h"

namespace zklock::supervise {

// One command, on a connection of its own.
struct Errand {
  Errand(core::AdminPlan plan, core::Admin::Command command, zk::Endpoint to)
      : admin(std::move(plan), std::move(command)), endpoint(std::move(to)) {}

  core::Admin admin;
  zk::Endpoint endpoint;
  zk::Link link{endpoint};
  std::optional<core::Level> verbosity;  // none to print nothing
  std::function<void()> publish;         // for each of the command's results
  std::function<void(const core::Outcome&)> end;
};

// Side by side, until all have ended.
void run_errands(std::deque<Errand>& errands);

}  // namespace zklock::supervise
