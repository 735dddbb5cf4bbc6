// Everything that one call of zklock asks for, once the options are checked.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/values.h"
#include "core/schema/layout.h"
#include "core/schema/records.h"
#include "core/schema/ticket.h"
#include "core/session/lease.h"
#include "core/session/session.h"

namespace zklock::core {

enum class Purpose { run, lead, acquire };
enum class Leftovers { leave, wait, kill };

// When a run is not needed.
struct Schedule {
  std::optional<Duration> min_interval;
  bool retry_failed = false;
  std::optional<std::string> once;

  bool keeps_record() const { return min_interval || once; }
};

struct Hooks {
  std::optional<std::string> on_elect;
  std::optional<std::string> on_demote;
  std::optional<std::string> on_follow;
  std::optional<std::string> check;
  Duration timeout = std::chrono::seconds(30);
  Duration check_interval = std::chrono::seconds(5);

  std::string overrun() const { return "ran past --hook-timeout (" + format_duration(timeout) + ")"; }
};

// What a keeper leaves undone if it is killed. Holds no pointers: it lives in shared memory.
struct Checkpoint {
  bool has_session = false;
  bool has_tree = false;  // something may be running under the lock
  bool owes_demote = false;
  std::optional<Token> token;
  LeaseSpan lease;
  std::optional<Outcome> outcome;  // unless the lock is simply lost with the keeper
};

// What follows ZKLOCK_NAME and ZKLOCK_TOKEN for each lock of a call: nothing, "_2", "_3" and so on.
inline std::string variable_suffix(std::size_t index) {
  return index == 0 ? "" : '_' + std::to_string(index + 1);
}

struct Plan {
  Purpose purpose = Purpose::run;
  SessionPlan session;
  std::optional<Duration> connect_timeout;
  Layout layout;

  std::vector<std::string> names;  // as given, without repeats
  Kind kind;
  std::vector<std::string> slots;
  Style style = Style::curator;
  bool supersede = false;
  Schedule schedule;
  TicketInfo info;
  std::vector<std::string> enclosing_ids;

  std::optional<Duration> wait;
  std::optional<int> conflict_exit_code;
  bool live_line = false;
  bool verbose = false;

  bool has_command = false;
  std::optional<Duration> max_time;
  Duration kill_after = std::chrono::seconds(10);
  bool continue_on_loss = false;
  Leftovers leftovers = Leftovers::leave;

  Hooks hooks;
  int failed_terms = 0;
  bool has_stood = false;  // under an earlier keeper

  // Set for a keeper that only settles the affairs of a killed one.
  std::optional<Checkpoint> inherited;
};

}  // namespace zklock::core
