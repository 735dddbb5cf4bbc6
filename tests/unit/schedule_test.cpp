#include "core/runs/schedule.h"

#include <gtest/gtest.h>

#include "core/runs/past_runs.h"
#include "core/runs/recent_runs.h"
#include "zones.h"

namespace zklock::core {
namespace {

using namespace std::chrono;

constexpr ServerTime monday = sys_days(2026y / 10 / 19);

TimeZone fixed_zone(seconds offset) {
  return [offset](ServerTime /*time*/) { return offset; };
}

Schedule every(const Calendar& calendar, ServerTime now, const TimeZone& zone = fixed_zone(0s)) {
  Schedule schedule;
  set_period(schedule, calendar, zone, now);
  return schedule;
}

Schedule backfill(const Calendar& calendar, ServerTime time) {
  Schedule schedule = every(calendar, time);
  set_backfill(schedule, *schedule.period);
  return schedule;
}

// The record goes through its stored form, as each caller gets it.
class RunRecords : public testing::Test {
 protected:
  void run(const Schedule& schedule, ServerTime time, RunResult result = RunResult::succeeded) {
    RunRecord record = read();
    core::Run run{.call = std::to_string(1000 + record.count), .started = time, .cause = cause_of(schedule)};
    if (schedule.period) run.period = schedule.period->start;
    if (schedule.period) run.calendar = schedule.calendar;
    add_start(record, run);
    nodes[record.count - 1] =
        *read_history_node(write_history_node(add_result(record, result, 0).at(0)), time);
    stored = write_runs(record);
  }
  void run(const Schedule& schedule, RunResult result = RunResult::succeeded) {
    run(schedule, schedule.due, result);
  }

  RunRecord read() const { return stored.empty() ? RunRecord{} : *read_runs(stored, {}); }
  Ending ending(const Schedule& schedule) const {
    return verdict(schedule, {read(), schedule.due, true}).value_or(Outcome{Ending::ran}).ending;
  }
  std::string missed(const TimeZone& zone = fixed_zone(0s)) const {
    std::string text;
    for (const Gap& gap : missed_periods(past_runs(read(), nodes), zone)) {
      for (const LocalTime& start : gap) text += format_local(start).substr(8) + ' ';
    }
    return text;
  }

  const Calendar daily{days(1)};
  const Schedule recorded{.record = true};
  std::string stored;
  NumberedRuns nodes;
};

}  // namespace

TEST_F(RunRecords, DoNotGrowWithTheHistory) {
  for (int hour = 0; hour < 300; ++hour) run(recorded, monday + hours(hour), RunResult::failed);
  EXPECT_EQ(read().recent.size(), kept_runs + 1U);
  run(recorded, monday + 300h);
  const std::size_t size = stored.size();
  for (int hour = 301; hour < 600; ++hour) run(recorded, monday + hours(hour));
  EXPECT_EQ(stored.size(), size);
  EXPECT_EQ(read().recent.size(), 1U);
}

TEST_F(RunRecords, DoNotGrowWithRunsThatAllNameTheirPeriod) {
  for (int day = 0; day < 20; ++day) run(backfill(daily, monday + days(day)), monday + days(day + 1));
  EXPECT_EQ(read().recent.size(), 1U);
}

TEST_F(RunRecords, KeepThePeriodsThatASlowClockCanStillShow) {
  for (int minute = 0; minute < 300; ++minute) run(every({1min}, monday + minutes(minute)));
  EXPECT_EQ(read().recent.size(), 11U);
  for (int minute = 289; minute < 300; ++minute)
    EXPECT_EQ(ending(every({1min}, monday + minutes(minute))), Ending::skipped);
  run(every({1min}, monday + 302min));
  EXPECT_EQ(ending(every({1min}, monday + 301min)), Ending::busy);
  for (int day = 1; day < 5; ++day) run(every(daily, monday + days(day)));
  EXPECT_EQ(read().recent.size(), 2U);
}

TEST_F(RunRecords, KeepWhatSettlesAPeriodThroughAnyNumberOfOtherRuns) {
  Schedule retry = every(daily, monday);
  retry.retry_failed = true;
  run(retry);
  for (int i = 0; i < 150; ++i) run(retry, RunResult::failed);
  for (int i = 0; i < 150; ++i) run(backfill(daily, monday - days(i + 1)), monday);
  EXPECT_EQ(ending(retry), Ending::skipped);

  const Schedule next = every(daily, monday + days(1));
  run(next, RunResult::failed);
  for (int i = 0; i < 300; ++i) run(recorded, next.due, i < 150 ? RunResult::failed : RunResult::succeeded);
  EXPECT_EQ(ending(next), Ending::skipped);

  const Schedule third = every(daily, monday + days(2));
  for (int i = 0; i < 150; ++i) run(backfill(daily, third.due - days(i)), third.due);
  EXPECT_EQ(ending(third), Ending::skipped);
  EXPECT_LE(read().recent.size(), kept_runs + 1U);
}

TEST_F(RunRecords, KeepTheLastSuccessForAnIntervalBehindAnOlderScheduledRun) {
  Schedule retry{.min_interval = 1h, .retry_failed = true};
  run(retry, monday);
  retry.due = monday + days(1);
  run(recorded, retry.due);
  for (int i = 0; i < 150; ++i) run(recorded, retry.due, RunResult::failed);
  EXPECT_EQ(ending(retry), Ending::skipped);
}

TEST_F(RunRecords, ShowThePeriodsBetweenScheduledRunsThatHadNone) {
  for (const int day : {0, 1, 5})
    run(every(daily, monday + days(day)), day == 1 ? RunResult::failed : RunResult::succeeded);
  run(recorded, monday + days(9));
  EXPECT_EQ(missed(), "23T00:00:00Z 22T00:00:00Z 21T00:00:00Z ");
  run(backfill(daily, monday + days(3)), monday + days(9));
  EXPECT_EQ(missed(), "23T00:00:00Z 21T00:00:00Z ");
}

TEST_F(RunRecords, ShowNoPeriodAsMissedForAChangeOfTheCrontab) {
  run({.min_interval = weeks(1)}, monday - days(5));
  run(every(daily, monday + days(1) + 4h));
  run(every({1h}, monday + days(1) + 14h));
  run(every({days(1), 4h}, monday + days(2) + 4h));
  run(every(daily, monday + days(3) + 4h));
  EXPECT_EQ(missed(), "");
}

TEST_F(RunRecords, ShowNoPeriodAsMissedThatIsOlderThanTheHistory) {
  for (int hour = 0; hour < 150; ++hour) run(every({1h}, monday + hours(hour)));
  run(backfill({1h}, monday + 3h), monday + 150h);
  EXPECT_EQ(missed(), "");
  run(every({1h}, monday + years(5)));
  EXPECT_EQ(missed_periods(past_runs(read(), nodes), fixed_zone(0s)).at(0).size(), most_missed);
}

TEST_F(RunRecords, ShowMissedPeriodsToAReaderInAnotherZone) {
  const TimeZone berlin = use_zone("Europe/Berlin");
  for (const int day : {4, 8}) run(every(daily, monday + days(day), berlin));
  EXPECT_EQ(missed(berlin), "26T00:00:00+01:00 25T00:00:00+02:00 24T00:00:00+02:00 ");
  EXPECT_EQ(missed(fixed_zone(9h)), "26T00:00:00+01:00 25T00:00:00+01:00 24T00:00:00+01:00 ");
}

TEST(Calls, InTheLastMomentOfAPeriodBelongToTheNext) {
  for (const auto& [length, moment] : {std::pair(3600s, 2000ms), {40s, 2000ms}, {10s, 500ms}}) {
    EXPECT_EQ(every({length}, monday - moment).period->start.time, monday);
    EXPECT_EQ(every({length}, monday - moment).early, moment);
    EXPECT_EQ(every({length}, monday - moment - 1ms).period->end, monday);
    EXPECT_EQ(every({length}, monday - moment - 1ms).early, 0s);
  }
}

TEST(Clocks, MayBeFiveMinutesOffHoweverLongTheTicketTook) {
  const Schedule schedule = every({1h}, monday);
  const auto is_wrong = [&](seconds shown, Duration earliest, Duration latest) {
    return clock_problem(clock_skew(schedule, monday + shown, earliest, latest)).has_value();
  };
  EXPECT_FALSE(is_wrong(-5min, 0s, 0s));
  EXPECT_TRUE(is_wrong(-5min - 1s, 0s, 1min));
  EXPECT_FALSE(is_wrong(6min, 0s, 1min));
  EXPECT_TRUE(is_wrong(6min + 1s, 0s, 1min));
  EXPECT_TRUE(is_wrong(0min, 30min, 31min));
}

}  // namespace zklock::core
