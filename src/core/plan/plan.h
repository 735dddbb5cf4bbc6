// Everything that one call of zklock asks for, once the options are checked. Nothing in it changes.
#pragma once

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "base/period.h"
#include "base/text.h"
#include "core/schema/layout.h"
#include "core/schema/records.h"
#include "core/session/session.h"

namespace zklock::core {

enum class Purpose { run, lead, acquire };
enum class Leftovers { leave_daemons, leave, wait, kill };

struct Schedule {
  // The occasion: one of these at most.
  std::optional<Period> period;
  std::optional<Duration> min_interval;
  std::optional<std::string> once;

  bool retry_failed = false;  // only a success settles the occasion; always so for a key
  std::optional<int> attempts;
  bool force = false;   // neither the record nor a higher --order keeps the call from running
  bool record = false;  // even without an occasion

  // These go with a period.
  Calendar calendar;
  TimeZone zone;
  bool backfill = false;  // --period has named it
  ServerTime due;         // when the call is to begin, by the caller's clock
  Duration early{};       // so long after it was made

  bool has_occasion() const { return period || min_interval || once; }
  bool keeps_record() const { return has_occasion() || record; }
  bool skips_for_any_start() const { return (period || min_interval) && !retry_failed && !force; }
};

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

struct Plan {
  Purpose purpose = Purpose::run;
  SessionPlan session;
  std::optional<Duration> connect_timeout;
  bool connect_timeout_is_set = false;  // else -w and --every extend it

  // Which locks, and on what terms.
  Layout layout;
  std::vector<std::string> names;  // as given, without repeats
  Kind kind;
  bool kind_is_given = false;  // else a step takes its hold's
  std::vector<std::string> slots;
  std::optional<std::string> pin;  // the one of them that it will take
  Style style = Style::curator;
  bool amends_ticket = true;  // false where a write to it would be denied, or blind a LeaderLatch behind it
  TicketInfo info;
  std::vector<std::string> enclosing_ids;  // of the tickets of the zklocks that this one runs under

  // The wait.
  std::optional<Duration> wait;
  int priority = 0;
  bool supersede = false;
  Schedule schedule;
  std::optional<int> conflict_exit_code;
  bool live_line = false;
  bool verbose = false;
  bool narrates = false;  // a long wait, in lines
  bool logs = false;      // else Log is not worth a request

  // The kind of hold.
  std::optional<Duration> persist;
  std::optional<std::string> owner;
  bool keep_on_failure = false;

  // The job.
  bool has_command = false;
  Hooks hooks;
  std::optional<Duration> max_time;
  Duration kill_after = std::chrono::seconds(10);
  int stop_signal = SIGTERM;
  bool continue_on_loss = false;
  Leftovers leftovers = Leftovers::leave_daemons;
  bool may_start_unkillable = false;  // a descendant could become a user whom zklock may not signal

  // The first lock. It is the only one of a call that has slots, records, an owner or terms.
  const std::string& name() const { return names.front(); }
  std::string quoted() const { return quote(name()); }
  std::string taking() const { return "take lock " + quoted(); }
  std::string id() const { return info.id.value_or(""); }
  // With a connect timeout. An outage at the very start must cost no more than one that begins a moment
  // later.
  Duration time_to_connect() const;
  // The slots in the order in which tickets number them.
  std::vector<std::string> numbered_slots() const;
  // The command or a hook, with the variables that all of them get, and then its own.
  Start start(Role role, const Environment& own) const;

  // Of runs, an order or terms.
  bool keeps_records() const { return schedule.keeps_record() || info.order || info.machine; }
  // Whether it runs under the hold that acquire has taken for its owner.
  bool is_step() const { return purpose == Purpose::run && owner; }
  // Whether the keeper stays in the background, to hold the lock once the front has exited.
  bool detaches() const { return purpose == Purpose::acquire && !persist; }
  // Whether the lock can pass on by itself while the job runs, so that only a kill keeps two jobs apart.
  bool needs_kill() const { return !continue_on_loss && persist != forever; }
  // Whether more than the exit status depends on how the command has ended.
  bool judges_command() const {
    return schedule.keeps_record() || keep_on_failure || purpose == Purpose::lead;
  }
};

}  // namespace zklock::core
