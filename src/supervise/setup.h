// What the front is given to do, and the memory that it shares with its keeper.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/front/checkpoint.h"
#include "core/front/job_control.h"
#include "os/fd.h"
#include "zk/endpoint.h"

namespace zklock::supervise {

struct Setup {
  core::Plan plan;
  core::Legacy legacy;
  zk::Endpoint endpoint;
  std::vector<std::string> command;
  core::Level verbosity = core::Level::warning;

  // The service manager's watchdog; the variables in which it names the front, where the command is to find
  // its own pid; and where the command is to send its messages for it.
  std::optional<Duration> watchdog;
  std::vector<std::string> pid_variables;
  std::string notify_socket;

  // For acquire: the process whose end ends the hold, and how to print the token. If that returns false,
  // the lock is released again.
  os::Fd pid_watch;
  std::function<bool(const core::Outcome&)> print_token;

  bool parks_command() const { return plan.has_command && !legacy.inherited; }
};

// The keeper keeps this up to date, so that the front can carry on from wherever it was killed.
struct SharedState {
  core::Checkpoint checkpoint;
  zk::SessionKey session;
  core::CommandState command = core::CommandState::absent;
  bool granted = false;  // the token of an acquire is ready
};

}  // namespace zklock::supervise
