#include "core/lock/schedule.h"

#include <gtest/gtest.h>

namespace zklock::core {

using namespace std::chrono_literals;

namespace {

// Through its stored form, as each caller gets it.
std::string after_run(const std::string& stored, int number, RunResult result) {
  const ServerTime time = ServerTime(1767225600s) + number * 1h;
  RunRecord record = stored.empty() ? RunRecord{} : *read_runs(stored, time);
  const core::Run run{.call = std::to_string(number), .token = number, .started = time, .finished = time};
  EXPECT_EQ(add_start(record, run).size(), 1U);
  EXPECT_EQ(add_result(record, result, 0).size(), 1U);
  return write_runs(record);
}

}  // namespace

TEST(RunRecords, DoNotGrowWithTheHistory) {
  std::string stored;
  for (int number = 1000; number < 1300; ++number) stored = after_run(stored, number, RunResult::failed);
  EXPECT_EQ(read_runs(stored, {})->recent.size(), kept_runs + 1U);
  stored = after_run(stored, 1300, RunResult::succeeded);
  const std::size_t size = stored.size();
  for (int number = 1301; number < 1600; ++number) stored = after_run(stored, number, RunResult::succeeded);
  EXPECT_EQ(stored.size(), size);
  EXPECT_EQ(read_runs(stored, {})->recent.size(), 1U);
}

TEST(Clocks, MayBeFiveMinutesOffHoweverLongTheTicketTook) {
  const Schedule schedule{.period = Period{}, .called = ServerTime(1h)};
  EXPECT_FALSE(clock_problem(schedule, ServerTime(55min), 0s));
  EXPECT_TRUE(clock_problem(schedule, ServerTime(55min - 1s), 1min));
  EXPECT_FALSE(clock_problem(schedule, ServerTime(66min), 1min));
  EXPECT_TRUE(clock_problem(schedule, ServerTime(66min + 1s), 1min));
}

}  // namespace zklock::core
