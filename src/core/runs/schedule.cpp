#include "core/runs/schedule.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "core/schema/layout.h"

namespace zklock::core {
namespace {

using namespace std::chrono_literals;

// A scheduled run that has none of the caller's periods counts for the one in which it started.
std::optional<ServerTime> time_that_counts(const Schedule& schedule, const Run& run) {
  if (is_of_calendar(run, schedule.calendar, schedule.zone)) return run.period->time;
  return run.cause == Cause::schedule ? std::optional(latest_start(run)) : std::nullopt;
}

// The last scheduled run that has a period; or on a lock that has only had backfills, the last of those.
const Run* sets_zone(const RunRecord& record) {
  const Run* last = nullptr;
  for (const Run& run : record.recent) {
    if (run.period && (last == nullptr || last->cause != Cause::schedule || run.cause == Cause::schedule))
      last = &run;
  }
  return last;
}

std::string name_occasion(const Schedule& schedule) {
  if (schedule.once) return "the key " + quote(*schedule.once);
  if (schedule.period) return "the period from " + format_local(schedule.period->start);
  return "the last " + format_duration(*schedule.min_interval);
}

std::string name_caller(const Run& run) { return run.id.empty() ? "another call" : printable(run.id); }

std::optional<Outcome> reason_to_skip(const Schedule& schedule, const RunRecord& record,
                                      const std::vector<Run>& runs) {
  if (schedule.once) {
    if (std::ranges::count(record.once, encode_name(*schedule.once)) == 0) return std::nullopt;
    return Outcome{Ending::skipped, fmt::format("a run with {} has succeeded", name_occasion(schedule))};
  }
  const auto run =
      std::find_if(runs.rbegin(), runs.rend(), [&](const Run& each) { return settles(schedule, each); });
  if (run == runs.rend()) return std::nullopt;
  return Outcome{Ending::skipped,
                 fmt::format("{} started a run at {}{}", name_caller(*run), format_time(*run->started),
                             schedule.retry_failed ? ", which has succeeded" : "")};
}

// For an occasion that those runs have not settled.
std::optional<Outcome> reason_not_to_run(const Schedule& schedule, const Evidence& evidence,
                                         const std::vector<Run>& runs) {
  // The last of them may yet be confirmed, be taken back, or succeed.
  if (!evidence.holds && !runs.empty() && runs.back().result == RunResult::running) return std::nullopt;
  const std::string occasion = name_occasion(schedule);
  if (schedule.skips_for_any_start() && !runs.empty()) {
    return Outcome{Ending::busy,
                   fmt::format("{} was lost as it started a run for {}; find out whether its command "
                               "ran at {}, and add --force if not",
                               name_caller(runs.back()), occasion, format_time(*runs.back().started))};
  }
  if (schedule.attempts && std::ssize(runs) >= *schedule.attempts) {
    return Outcome{Ending::busy, fmt::format("the attempts for {} are used up, after {} without success; see "
                                             "zklock history, and add --force to run it anyway",
                                             occasion, runs.size())};
  }
  if (schedule.backfill && schedule.period->start.time <= evidence.forgotten_until) {
    return Outcome{
        Ending::misuse,
        fmt::format("{} is older than the history, and may have succeeded; add --force to run it anyway",
                    occasion)};
  }
  if (std::ranges::none_of(evidence.record.recent, [&](const Run& run) { return overtakes(schedule, run); }))
    return std::nullopt;
  return Outcome{Ending::busy,
                 fmt::format("a later period has run ahead of this call's; check the clocks of the "
                             "hosts, and to run it all the same, add --period {}",
                             format_local(schedule.period->start))};
}

}  // namespace

Cause cause_of(const Schedule& schedule) {
  if (schedule.backfill) return Cause::backfill;
  return schedule.period || schedule.min_interval ? Cause::schedule : Cause::other;
}

void set_period(Schedule& schedule, const Calendar& calendar, TimeZone zone, ServerTime now) {
  Period period = period_at(now, calendar, zone);
  // A trigger that fires a moment early means the next period.
  if (period.end - now <= std::min<Duration>(2s, (period.end - period.start.time) / 20))
    period = period_at(period.end, calendar, zone);
  schedule.period = period;
  schedule.calendar = calendar;
  schedule.zone = std::move(zone);
  schedule.due = std::max(now, period.start.time);
  schedule.early = schedule.due - now;
}

void set_backfill(Schedule& schedule, const Period& period) {
  schedule.period = period;
  schedule.backfill = schedule.retry_failed = true;
}

Duration clock_skew(const Schedule& schedule, ServerTime time, Duration earliest, Duration latest) {
  if (!schedule.period) return 0s;
  return std::clamp<Duration>(0s, schedule.due - time + earliest, schedule.due - time + latest);
}

std::optional<std::string> clock_problem(Duration skew) {
  if (abs(skew) <= clock_tolerance) return std::nullopt;
  return fmt::format("this host's clock is {} {} ZooKeeper's, and --every allows {}; set the clocks right",
                     format_duration(abs(skew)), skew > 0s ? "ahead of" : "behind",
                     format_duration(clock_tolerance));
}

bool is_of_calendar(const Run& run, const Calendar& calendar, const TimeZone& zone) {
  if (!run.period || run.calendar.value_or(calendar) != calendar) return false;
  const Period period = period_at(run.period->time, calendar, zone);
  // Where the calendar is not stored, a longer one shows by a start that no call for this period could make.
  return period.start.time == run.period->time &&
         (run.calendar || *run.started < period.end + 2 * clock_tolerance);
}

ServerTime latest_start(const Run& run) {
  return std::max(*run.started + run.clock_ahead, run.period.value_or(LocalTime{}).time);
}

bool is_for_occasion(const Schedule& schedule, ServerTime arrival, const Run& run) {
  if (schedule.once) return run.key == encode_name(*schedule.once);
  if (!schedule.period) return schedule.min_interval && arrival - *run.started < *schedule.min_interval;
  const auto time = time_that_counts(schedule, run);
  return time >= schedule.period->start.time && time < schedule.period->end;
}

std::optional<Outcome> verdict(const Schedule& schedule, const Evidence& evidence) {
  if (const auto mismatch = zone_mismatch(schedule, evidence.record)) {
    const bool may_change = !schedule.backfill || sets_zone(evidence.record)->cause == Cause::backfill;
    if (schedule.force && may_change) return std::nullopt;
    return Outcome{Ending::misconfigured,
                   fmt::format("{}; give all hosts one time zone, as with TZ{}", *mismatch,
                               may_change ? ", or add --force once to change it" : "")};
  }
  std::vector<Run> runs;
  std::ranges::copy_if(evidence.record.recent, std::back_inserter(runs),
                       [&](const Run& run) { return is_for_occasion(schedule, evidence.arrival, run); });
  if (forces_too_soon(schedule, runs)) {
    return Outcome{Ending::misuse,
                   fmt::format("{} has had no run, and --force would use it up; drop --force, or for the one "
                               "before it, give --period previous",
                               name_occasion(schedule))};
  }
  if (schedule.force || !schedule.has_occasion()) return std::nullopt;
  const auto skip = reason_to_skip(schedule, evidence.record, runs);
  return skip ? skip : reason_not_to_run(schedule, evidence, runs);
}

std::optional<std::string> zone_mismatch(const Schedule& schedule, const RunRecord& record) {
  const Run* last = sets_zone(record);
  if (!schedule.period || last == nullptr || !last->has_zone) return std::nullopt;
  // Both offsets are of one moment, so daylight saving time makes no difference.
  const auto [start, its] = *last->period;
  const auto own = schedule.zone(start);
  if (its == own || period_at(start, schedule.calendar, schedule.zone).start.time == start)
    return std::nullopt;
  return fmt::format("its last run was in a time zone at UTC{}, where this host's was at UTC{}",
                     format_offset(its), format_offset(own));
}

bool settles(const Schedule& schedule, const Run& run) {
  return schedule.retry_failed ? run.result == RunResult::succeeded : !run.unconfirmed;
}

bool overtakes(const Schedule& schedule, const Run& run) {
  return schedule.period && !schedule.backfill && run.cause == Cause::schedule &&
         time_that_counts(schedule, run) >= schedule.period->end &&
         (!schedule.retry_failed || run.result == RunResult::succeeded);
}

bool forces_too_soon(const Schedule& schedule, const std::vector<Run>& runs) {
  return schedule.force && schedule.period && !schedule.backfill && runs.empty();
}

}  // namespace zklock::core
