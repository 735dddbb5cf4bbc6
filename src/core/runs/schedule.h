// When a run is not needed. --every, --min-interval and --once are three ways to name an occasion: a period,
// the time since a moment, or a key. One rule serves them all. A call skips if a run that is known to have
// begun has settled its occasion. If it can neither skip nor run, it says why.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/plan/plan.h"
#include "core/schema/runs.h"

namespace zklock::core {

// Clocks differ, but one that is further than this from ZooKeeper's is wrong.
inline constexpr Duration clock_tolerance = std::chrono::minutes(5);

Cause cause_of(const Schedule& schedule);

// Gives a call that is made at that time the period to which it belongs.
void set_period(Schedule& schedule, const Calendar& calendar, TimeZone zone, ServerTime now);
// Has it run for another instead.
void set_backfill(Schedule& schedule, const Period& period);

// How far the caller's clock is ahead of ZooKeeper's at least, or else behind, if that showed `time` between
// so long and so long after the call was due.
Duration clock_skew(const Schedule& schedule, ServerTime time, Duration earliest, Duration latest);
// Why the period cannot be trusted, with that skew.
std::optional<std::string> clock_problem(Duration skew);

// Whether the run is for one of that calendar's periods, and not of another --every, --from or zone.
bool is_of_calendar(const Run& run, const Calendar& calendar, const TimeZone& zone);
// When it started: by ZooKeeper's clock, or by its host's if that is ahead.
ServerTime latest_start(const Run& run);
// Whether that run was for the occasion of a call which arrived at that time.
bool is_for_occasion(const Schedule& schedule, ServerTime arrival, const Run& run);

// What a call knows of the runs of others.
struct Evidence {
  RunRecord record;  // for a backfill, with the whole history among its recent runs
  ServerTime arrival;
  bool holds = false;
  ServerTime forgotten_until = ServerTime::min();  // a period that began by then may have had more runs
};
// The call skips, is refused, or, if none, goes on. The message is only the reason.
std::optional<Outcome> verdict(const Schedule& schedule, const Evidence& evidence);

// The parts of that. Why the last run shows the caller to be in the wrong zone, if it does.
std::optional<std::string> zone_mismatch(const Schedule& schedule, const RunRecord& record);
// Whether a run for the caller's occasion leaves it nothing to do.
bool settles(const Schedule& schedule, const Run& run);
// Whether a run of a later period keeps the caller from running, since periods run in their order.
bool overtakes(const Schedule& schedule, const Run& run);
// Whether --force would take a period from the call that is scheduled for it, given the runs for that period.
bool forces_too_soon(const Schedule& schedule, const std::vector<Run>& runs);

}  // namespace zklock::core
