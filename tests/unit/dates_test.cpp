#include "base/dates.h"

#include <gtest/gtest.h>

#include "zones.h"

namespace zklock {
namespace {

using namespace std::chrono;

// On Tuesday 2026-10-27 at 03:00, in Berlin.
std::string named(const char* text, const Calendar& calendar) {
  const TimeZone zone = use_zone("Europe/Berlin");
  const auto period =
      parse_period(text, calendar, zone, period_at(sys_days(2026y / 10 / 27) + 2h, calendar, zone));
  return period ? format_local(period->start) : period.problem().reason;
}

}  // namespace

TEST(Every, IsReadAsPeopleTypeIt) {
  const std::vector<std::pair<const char*, seconds>> cases{
      {" Week\r", weeks(1)}, {"@weekly", weeks(1)}, {"7d", weeks(1)},        {"1w", weeks(1)},
      {"2 weeks", weeks(2)}, {"MONTH", months(1)},  {"@monthly", months(1)}, {"1 month", months(1)},
      {"1H30M", 90min},      {"hour", 1h},          {"@hourly", 1h},         {"24h", days(1)},
      {"Daily", days(1)},    {"@day", days(1)},     {"2d", days(2)},         {"15 min", 15min}};
  for (const auto& [text, length] : cases) EXPECT_EQ(*parse_every(text), Calendar{length}) << text;
  for (const auto* text :
       {"", "0", "500ms", "1.5s", "7m", "36h", "1M", "15 M", "-1h", "2 months", "@yearly", "@", "2629746"})
    EXPECT_FALSE(parse_every(text)) << text;
}

TEST(From, IsReadAsPeopleTypeIt) {
  for (const auto* text :
       {"04:30", "4:30", " 04:30:00\r", "2027-01-03 04:30", "2027-1-3T04:30", "Monday  4:30"})
    EXPECT_EQ(parse_from(text, weeks(1))->shift % days(1), 4h + 30min) << text;
  for (const auto* text : {"sun 03:00", "SUNDAY 3:00", "2027-01-03 03:00"})
    EXPECT_EQ(parse_from(text, weeks(1))->shift, days(6) + 3h) << text;
  EXPECT_EQ(parse_from("tues", weeks(2))->shift, days(1));
  EXPECT_EQ(parse_from("04:30", hours(1))->shift, 30min);
  EXPECT_EQ(parse_from("04:30", months(1))->shift, 4h + 30min);
  EXPECT_EQ(parse_from("2027-01-15", months(1))->shift, days(14));
  EXPECT_EQ(*parse_from("00:00", days(1)), *parse_every("1d"));
}

TEST(From, ThatCouldMeanSomethingElseIsRefused) {
  for (const auto* text : {"", "4", "0430", "4.30", "4:3", "24:00", "4:30pm", "04:30Z", "04:30+02:00",
                           "04:30-05:00", "s 03:00", "so 03:00", "2027-02-30", "03-01-2027", "27-01-03",
                           "1/3/2027", "2027-01-03T", "2027-01-03 3", "previous"})
    EXPECT_FALSE(parse_from(text, weeks(1))) << text;
  for (const seconds length : std::vector<seconds>{1h, days(1), days(10), months(1)})
    EXPECT_FALSE(parse_from("sun", length));
}

TEST(NamedPeriods, ContainTheirTimeOrBeginOnTheirDate) {
  const Calendar nightly{days(1), 4h + 30min};
  for (const auto* text :
       {"Previous ", "2026-10-25", "2026-10-25 4:30", "2026-10-26T04:29:59", "2026-10-25T04:30:00+01:00",
        "2026-10-26t03:29:59.999z", "2026-10-24 23:30:00 -04:00"})
    EXPECT_EQ(named(text, nightly), "2026-10-25T04:30:00+01:00") << text;
  EXPECT_EQ(named("2026-10-25 02:30", nightly), "2026-10-24T04:30:00+02:00");
  EXPECT_EQ(named("2026-10-26", nightly), "2026-10-26T04:30:00+01:00");
  EXPECT_EQ(named("2026-10-21", {weeks(1)}), "2026-10-19T00:00:00+02:00");
  EXPECT_EQ(named("previous", {months(1)}), "2026-09-01T00:00:00+02:00");
  EXPECT_EQ(named("2026-10-25T02:30:00+01:00", {1h}), "2026-10-25T02:00:00+01:00");
}

TEST(NamedPeriods, AreRefusedIfAheadAmbiguousOrMalformed) {
  EXPECT_TRUE(named("2026-10-27", {days(1), 4h + 30min}).starts_with("that period lies ahead"));
  EXPECT_TRUE(named("2026-10-25 02:30", {1h}).ends_with("add +02:00 or +01:00"));
  for (const auto* text :
       {"", "yesterday", "tue", "04:30", "2026-10", "2026-10-25 25:00", "2026-10-25 02:30 CET", "1969-12-31"})
    EXPECT_TRUE(named(text, {1h}).starts_with("write previous")) << text;
}

}  // namespace zklock
