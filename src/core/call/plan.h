// Everything that one call of zklock asks for, once the options are checked.
#pragma once

#include <csignal>
#include <optional>
#include <string>

#include "base/values.h"
#include "core/call/checkpoint.h"
#include "core/lock/plan.h"
#include "core/session/session.h"

namespace zklock::core {

enum class Purpose { run, lead, acquire };
enum class Leftovers { leave_daemons, leave, wait, kill };

struct Hooks {
  std::optional<std::string> on_elect;
  std::optional<std::string> on_demote;
  std::optional<std::string> on_follow;
  std::optional<std::string> check;
  std::optional<std::string> fence;
  Duration timeout = std::chrono::seconds(30);
  Duration check_interval = std::chrono::seconds(5);
  std::optional<Duration> check_timeout;
  int check_fall = 1;
  int check_rise = 1;

  std::string overrun() const { return "ran past --hook-timeout (" + format_duration(timeout) + ")"; }
};

// What follows ZKLOCK_NAME and ZKLOCK_TOKEN for each lock of a call: nothing, "_2", "_3" and so on.
inline std::string variable_suffix(std::size_t index) {
  return index == 0 ? "" : '_' + std::to_string(index + 1);
}

struct Plan : LockPlan {
  Purpose purpose = Purpose::run;
  SessionPlan session;
  std::optional<Duration> connect_timeout;
  bool connect_timeout_is_set = false;  // else -w and --every extend it

  std::optional<Duration> wait;
  std::optional<int> conflict_exit_code;
  bool live_line = false;
  bool verbose = false;

  bool has_command = false;
  std::optional<Duration> max_time;
  Duration kill_after = std::chrono::seconds(10);
  int stop_signal = SIGTERM;
  bool continue_on_loss = false;
  Leftovers leftovers = Leftovers::leave_daemons;
  bool may_start_unkillable = false;  // a descendant could become a user whom zklock may not signal

  bool keep_on_failure = false;

  Hooks hooks;
  Past past;
  std::string failure;     // the last keeper's message: why its term failed, or could not begin
  bool has_stood = false;  // under an earlier keeper

  // Set for a keeper that only finishes up for a killed one.
  std::optional<Checkpoint> inherited;

  // Whether the keeper stays in the background, to hold the lock once the front has exited.
  bool detaches() const { return purpose == Purpose::acquire && !persist; }
  // Whether the lock can pass on by itself while the job runs, so that only a kill keeps two jobs apart.
  bool needs_kill() const { return !continue_on_loss && persist != forever; }
  // Whether more than the exit status depends on how the command has ended.
  bool judges_command() const { return schedule.keeps_record() || keep_on_failure; }
};

}  // namespace zklock::core
