// When a run is not needed. --every, --min-interval and --once are three ways to name an occasion: a period,
// the time since a moment, or a key. One rule serves them all. A call skips if a run has settled its
// occasion, and is busy if --attempts runs have tried to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/machine/outcome.h"
#include "core/schema/runs.h"

namespace zklock::core {

// Clocks differ, but one that is further than this from ZooKeeper's is wrong.
inline constexpr Duration clock_tolerance = std::chrono::minutes(5);

struct Schedule {
  // One of these at most.
  std::optional<Period> period;
  std::optional<Duration> min_interval;
  std::optional<std::string> once;

  bool retry_failed = false;  // only a success settles the occasion; always so for a key
  std::optional<int> attempts;
  bool force = false;   // neither the record nor a higher --order keeps the call from running
  bool record = false;  // even without an occasion
  ServerTime called;    // by the caller's clock

  bool keeps_record() const { return period || min_interval || once || record; }
  bool skips_for_any_start() const { return (period || min_interval) && !retry_failed && !force; }
};

// Why the period cannot be trusted, if ZooKeeper's clock showed that time at most so long after the call.
std::optional<std::string> clock_problem(const Schedule& schedule, ServerTime time, Duration elapsed);

// Whether that run was for the occasion of a call which arrived at that time, or for a later one.
bool is_for_occasion(const Schedule& schedule, ServerTime arrival, const Run& run);

// The call skips, is busy, or, if none, runs. The runs are those for its occasion, and the message is only
// the reason.
std::optional<Outcome> verdict(const Schedule& schedule, const RunRecord& record,
                               const std::vector<Run>& runs, bool holds);

// Whether, after that success, the earlier run can make no difference to any caller.
bool outdoes(const Run& success, const Run& earlier);

// These change a record. They return the runs that must go into the history with it.
std::vector<Run> add_start(RunRecord& record, Run run);
std::vector<Run> add_result(RunRecord& record, RunResult result, std::optional<int> exit_status);
// Undoes add_start, given the last run before it.
void remove_start(RunRecord& record, const std::optional<Run>& displaced);
// False if there was nothing to remove.
bool remove_key(RunRecord& record, const std::string& key);

}  // namespace zklock::core
