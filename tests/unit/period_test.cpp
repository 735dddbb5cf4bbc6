#include "base/period.h"

#include <gtest/gtest.h>

#include <random>

#include "base/dates.h"
#include "zones.h"

namespace zklock {
namespace {

using namespace std::chrono;

Calendar calendar_of(const char* every, const char* from) {
  const Calendar usual = *parse_every(every);
  return from != nullptr ? *parse_from(from, usual.length) : usual;
}

std::string describe(const char* zone, const char* every, year_month_day date, minutes utc,
                     const char* from = nullptr) {
  const Period period = period_at(sys_days(date) + utc, calendar_of(every, from), use_zone(zone));
  return format_local(period.start) + ' ' + std::to_string((period.end - period.start.time) / 1min);
}

// The oracle has only a clock, and looks at it every minute.
struct Form {
  const char* every;
  const char* from;
  std::function<bool(local_days date, minutes time)> is_boundary;
  bool repeats = false;
};

std::vector<ServerTime> starts_by_oracle(const Form& form, sys_days first, sys_days last) {
  const auto read_clock = [](sys_seconds time) {
    return local_time<minutes>(floor<minutes>(time.time_since_epoch() + os::utc_offset(time)));
  };
  std::vector<ServerTime> starts;
  auto seen = read_clock(first);
  for (sys_seconds time = first + 1min; time < last; time += 1min) {
    const auto now = read_clock(time);
    if (form.repeats) seen = std::min(seen, now - 1min);
    bool begins = false;
    while (seen < now) {
      seen += 1min;
      begins |= form.is_boundary(floor<days>(seen), seen - floor<days>(seen));
    }
    if (begins) starts.emplace_back(time);
  }
  return starts;
}

// They begin at that time of that day, which is also how --from is given.
std::vector<Form> forms_from(const std::string& time, const std::string& both, local_days date, minutes at) {
  const auto part = [&](const char* every, minutes length) {
    return Form{every, time.c_str(),
                [=](local_days /*day*/, minutes now) { return (now - at) % length == 0min; }, true};
  };
  const auto whole = [&](const char* every, int length) {
    return Form{every, both.c_str(),
                [=](local_days day, minutes now) { return now == at && (day - date).count() % length == 0; }};
  };
  const auto monthly = [=](local_days day, minutes now) {
    const year_month_day today(day);
    const auto last_day = (today.year() / today.month() / last).day();
    return now == at && today.day() == std::min(year_month_day(date).day(), last_day);
  };
  return {part("20m", 20min), part("45m", 45min), part("1h", 1h),   part("90m", 90min),
          part("2h", 2h),     part("8h", 8h),     part("12h", 12h), whole("1d", 1),
          whole("3d", 3),     whole("week", 7),   whole("2w", 14),  {"month", both.c_str(), monthly}};
}

void compare_with_oracle(const TimeZone& zone, const Form& form, sys_days date, std::mt19937_64& random) {
  const Calendar calendar = calendar_of(form.every, form.from);
  const days reach = ceil<days>(calendar.length) + days(2);
  const auto starts = starts_by_oracle(form, date - reach, date + reach);
  ASSERT_GE(starts.size(), 3U);
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    const milliseconds length = starts[i + 1] - starts[i];
    for (const milliseconds into : {0ms, milliseconds(random() / 2) % length, length - 1ms}) {
      const Period period = period_at(starts[i] + into, calendar, zone);
      ASSERT_EQ(std::pair(period.start.time, period.end), std::pair(starts[i], starts[i + 1]))
          << form.every << " from " << form.from << " at " << format_local({starts[i] + into});
    }
  }
}

}  // namespace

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
  EXPECT_EQ(describe("Europe/Berlin", "1h", autumn, 30min), "2026-10-25T02:00:00+02:00 60");
  EXPECT_EQ(describe("Europe/Berlin", "1h", autumn, 90min), "2026-10-25T02:00:00+01:00 60");
  EXPECT_EQ(describe("Europe/Berlin", "6h", autumn, 4h), "2026-10-25T00:00:00+02:00 420");
  EXPECT_EQ(describe("Europe/Berlin", "1d", autumn, 22h), "2026-10-25T00:00:00+02:00 1500");
  EXPECT_EQ(describe("Europe/Berlin", "1d", spring, 12h), "2026-03-29T00:00:00+01:00 1380");
  EXPECT_EQ(describe("Europe/Berlin", "2h", spring, 90min), "2026-03-29T03:00:00+02:00 60");
  EXPECT_EQ(describe("Europe/Berlin", "month", autumn, 12h), "2026-10-01T00:00:00+02:00 44700");
  EXPECT_EQ(describe("America/Havana", "1d", 2026y / 3 / 8, 12h), "2026-03-08T01:00:00-04:00 1380");
  EXPECT_EQ(describe("America/Havana", "1d", 2026y / 11 / 1, 12h), "2026-11-01T00:00:00-04:00 1500");
}

TEST(Periods, BeginOnceFromATimeThatIsSkippedOrRepeated) {
  EXPECT_EQ(describe("Europe/Berlin", "1d", 2026y / 3 / 29, 12h, "02:30"), "2026-03-29T03:00:00+02:00 1410");
  EXPECT_EQ(describe("Europe/Berlin", "1d", 2026y / 10 / 25, 70min, "02:30"),
            "2026-10-25T02:30:00+02:00 1500");
  EXPECT_EQ(describe("Europe/Berlin", "1d", 2026y / 10 / 25, 100min, "02:30"),
            "2026-10-25T02:30:00+02:00 1500");
}

TEST(Periods, OfSeveralDaysCountFromTheFirstMonday) {
  EXPECT_EQ(describe("UTC", "2w", 1970y / 1 / 18, 0h), "1970-01-05T00:00:00Z 20160");
  EXPECT_EQ(describe("UTC", "2w", 2027y / 1 / 1, 0h), "2026-12-21T00:00:00Z 20160");
  EXPECT_EQ(describe("UTC", "2w", 2027y / 1 / 1, 0h, "sun 03:00"), "2026-12-27T03:00:00Z 20160");
  EXPECT_EQ(describe("UTC", "2d", 1970y / 1 / 8, 0h), "1970-01-07T00:00:00Z 2880");
  EXPECT_EQ(describe("UTC", "month", 2027y / 3 / 1, 0h, "2030-01-31"), "2027-02-28T00:00:00Z 44640");
}

TEST(Periods, HoldTheirTimeThoughTheClockIsChangedTwiceInADay) {
  const TimeZone zone = use_zone("AAA-9BBB,J100/3,J100/9");
  for (const seconds length : {1s, 3600s, 86400s}) {
    for (ServerTime time = sys_days(2027y / 4 / 8); time < sys_days(2027y / 4 / 13); time += 7min) {
      const Period period = period_at(time, {length}, zone);
      ASSERT_TRUE(period.start.time <= time && time < period.end) << format_local({time});
      ASSERT_EQ(period.end - period.start.time, length) << format_local({time});
    }
  }
}

TEST(Periods, AgreeWithAnOracleWhereverTheClockIsChanged) {
  struct Change {
    const char* zone;
    year_month_day date;
    minutes inside;  // a time that is skipped or repeated
  };
  std::mt19937_64 random(1);
  for (const auto& [name, date, inside] :
       std::vector<Change>{{"Europe/Berlin", 2026y / 3 / 29, 150min},
                           {"Europe/Berlin", 2026y / 10 / 25, 150min},
                           {"America/St_Johns", 2010y / 3 / 14, 30min},
                           {"America/St_Johns", 2010y / 11 / 6, 23h + 30min},
                           {"America/Havana", 2022y / 3 / 13, 30min},
                           {"America/Havana", 2022y / 11 / 6, 30min},
                           {"America/Santiago", 2022y / 4 / 2, 23h + 30min},
                           {"Europe/Dublin", 2021y / 10 / 31, 90min},
                           {"Australia/Lord_Howe", 2022y / 4 / 3, 105min},
                           {"Australia/Lord_Howe", 2022y / 10 / 2, 135min},
                           {"Antarctica/Troll", 2022y / 3 / 27, 2h},
                           {"Antarctica/Troll", 2022y / 10 / 30, 2h},
                           {"Pacific/Apia", 2011y / 12 / 30, 12h}}) {
    const TimeZone zone = use_zone(name);
    ASSERT_NE(zone(sys_days(date) - days(2)), zone(sys_days(date) + days(2)))
        << name << "; is tzdata installed?";
    for (const minutes at :
         {0min, inside, inside - 30min, (inside + 30min) % 24h, minutes(random() % 1440)}) {
      const std::string both = format_local({sys_days(date) + at}).substr(0, 16);
      const std::string time = both.substr(11);
      SCOPED_TRACE(name);
      for (const Form& form : forms_from(time, both, local_days(date), at))
        compare_with_oracle(zone, form, date, random);
    }
  }
}

}  // namespace zklock
