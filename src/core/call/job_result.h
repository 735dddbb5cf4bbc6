// What has become of a job so far, and what that means to the caller, the run record and the hold.
#pragma once

#include "core/plan/plan.h"
#include "core/plan/stop_reason.h"
#include "core/schema/runs.h"

namespace zklock::core {

struct JobResult {
  StopReason reason = StopReason::none;
  std::string why;      // in words, if zklock has stopped it
  std::string failure;  // of a hook, in words
  int stop_signal = 0;
  std::optional<Exit> command_exit;
  bool begun = false;             // with on-elect or the command, so that on-demote is to follow
  bool never_began = false;       // the command is known to have died before its exec, or in it
  bool finished_unasked = false;  // it has ended by itself
  bool demote_failed = false;

  // These are for a job that is over.
  Outcome outcome(const Plan& plan) const;
  RunResult of_run(const Plan& plan) const;
  // For --keep-on-failure.
  bool failed(const Plan& plan) const;
  bool in_order() const { return reason <= StopReason::finished || reason == StopReason::abandoned; }
};

}  // namespace zklock::core
