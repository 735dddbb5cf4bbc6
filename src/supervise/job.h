// What the front is given to do, and the memory that it shares with its keeper.
#pragma once

#include <sys/types.h>

#include <algorithm>
#include <array>
#include <functional>
#include <string>
#include <vector>

#include "core/machine.h"
#include "core/plan.h"
#include "os/fd.h"
#include "zk/endpoint.h"

namespace zklock::supervise {

struct Job {
  core::Plan plan;
  zk::Endpoint endpoint;
  std::vector<std::string> command;
  core::Level verbosity = core::Level::warning;

  // For acquire: the process whose end ends the hold, and how to hand the token over. If that returns false,
  // the lock is released again.
  os::Fd owner;
  std::function<bool(const core::Outcome&)> deliver;
};

// The keeper keeps this up to date, so that the front can carry on from wherever it was killed.
struct Ledger {
  core::Estate estate;
  zk::SessionKey session;
  core::Outcome outcome;
  bool granted = false;  // the token of an acquire is ready
  bool finished = false;

  // Children of the front that did not start under the lock; the rest of the array is zero.
  std::array<pid_t, 512> spared{};

  void spare(const std::vector<pid_t>& children) {
    const std::size_t count = std::min(children.size(), spared.size());
    std::fill(std::copy_n(children.begin(), count, spared.begin()), spared.end(), 0);
  }
};

}  // namespace zklock::supervise
