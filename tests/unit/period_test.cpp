#include "base/period.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <ctime>
#include <random>

#include "os/host.h"

namespace zklock {
namespace {

using namespace std::chrono;

constexpr const char* berlin = "CET-1CEST,M3.5.0,M10.5.0/3";
constexpr const char* havana = "CST5CDT,M3.2.0/0,M11.1.0/1";               // it changes at midnight
constexpr const char* lord_howe = "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0";  // by half an hour

Period period_in(const char* zone, const char* every, ServerTime time) {
  setenv("TZ", zone, 1);
  tzset();
  return period_at(time, *parse_period(every), os::utc_offset);
}

std::string describe(const char* zone, const char* every, year_month_day date, minutes utc) {
  const Period period = period_in(zone, every, sys_days(date) + utc);
  return format_local(period.start) + ' ' + std::to_string((period.end - period.start.time) / 1min);
}

}  // namespace

TEST(Periods, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(*parse_period(" Week\r"), weeks(1));
  EXPECT_EQ(*parse_period("MONTH"), months(1));
  EXPECT_EQ(*parse_period("1H30M"), 90min);
  EXPECT_EQ(*parse_period("24h"), days(1));
  for (const auto* text : {"", "0", "500ms", "1.5s", "7m", "2d", "7d", "1w", "1M", "15 M", "-1h"})
    EXPECT_FALSE(parse_period(text)) << text;
}

TEST(Periods, GoByTheLocalClock) {
  EXPECT_EQ(describe("UTC0", "15m", 2026y / 5 / 6, 10h + 44min), "2026-05-06T10:30:00Z 15");
  EXPECT_EQ(describe("NPT-5:45", "1h", 2026y / 5 / 6, 10h), "2026-05-06T15:00:00+05:45 60");
  EXPECT_EQ(describe("NST3:30", "1d", 2026y / 5 / 6, 1h), "2026-05-05T00:00:00-03:30 1440");
  EXPECT_EQ(describe("UTC0", "week", 2027y / 1 / 3, 23h), "2026-12-28T00:00:00Z 10080");
  EXPECT_EQ(describe("UTC0", "month", 2028y / 2 / 29, 23h), "2028-02-01T00:00:00Z 41760");
}

TEST(Periods, FollowDaylightSavingTime) {
  const auto spring = 2026y / 3 / 29;
  const auto autumn = 2026y / 10 / 25;
  EXPECT_EQ(describe(berlin, "1h", autumn, 30min), "2026-10-25T02:00:00+02:00 60");
  EXPECT_EQ(describe(berlin, "1h", autumn, 90min), "2026-10-25T02:00:00+01:00 60");
  EXPECT_EQ(describe(berlin, "6h", autumn, 4h), "2026-10-25T00:00:00+02:00 420");
  EXPECT_EQ(describe(berlin, "1d", autumn, 22h), "2026-10-25T00:00:00+02:00 1500");
  EXPECT_EQ(describe(berlin, "1d", spring, 12h), "2026-03-29T00:00:00+01:00 1380");
  EXPECT_EQ(describe(berlin, "2h", spring, 90min), "2026-03-29T03:00:00+02:00 60");
  EXPECT_EQ(describe(berlin, "month", autumn, 12h), "2026-10-01T00:00:00+02:00 44700");
  EXPECT_EQ(describe(havana, "1d", 2026y / 3 / 8, 12h), "2026-03-08T01:00:00-04:00 1380");
  EXPECT_EQ(describe(havana, "1d", 2026y / 11 / 1, 12h), "2026-11-01T00:00:00-04:00 1500");
}

TEST(Periods, CoverAllTimeWithoutOverlap) {
  std::mt19937_64 random(1);
  const std::vector<std::pair<const char*, year_month_day>> changes{
      {berlin, 2026y / 3 / 29}, {berlin, 2026y / 10 / 25},  {havana, 2026y / 3 / 8},
      {havana, 2026y / 11 / 1}, {lord_howe, 2026y / 4 / 4}, {lord_howe, 2026y / 10 / 3}};
  for (const auto& [zone, date] : changes) {
    for (const auto* every : {"20m", "45m", "1h", "1h30m", "2h", "8h", "1d", "week", "month"}) {
      for (ServerTime time = sys_days(date) - 12h; time < sys_days(date) + 36h;) {
        const Period period = period_in(zone, every, time);
        const ServerTime inside =
            period.start.time + milliseconds(random() / 2) % (period.end - period.start.time);
        ASSERT_EQ(period_in(zone, every, inside).start.time, period.start.time) << zone << ' ' << every;
        ASSERT_EQ(period_in(zone, every, period.end).start.time, period.end) << zone << ' ' << every;
        time = period.end;
      }
    }
  }
}

}  // namespace zklock
