#include "base/period.h"

#include <fmt/chrono.h>

#include "base/text.h"
#include "base/values.h"

namespace zklock {
namespace {

using namespace std::chrono;

// Both are readings of the local clock.
sys_seconds round_down(sys_seconds reading, seconds length) {
  const sys_days date = floor<days>(reading);
  if (length == months(1)) return date - (year_month_day(date).day() - day(1));
  if (length == weeks(1)) return date - (weekday(date) - Monday);
  return reading - (reading - date) % length;
}

// The first time after `from` that passes the test, given that `to` does.
sys_seconds bisect(sys_seconds from, sys_seconds to, const auto& test) {
  while (to - from > 1s) {
    const sys_seconds middle = from + (to - from) / 2;
    (test(middle) ? to : from) = middle;
  }
  return to;
}

sys_seconds start_of(sys_seconds time, seconds length, const TimeZone& zone) {
  for (;;) {
    const seconds offset = zone(time);
    const sys_seconds boundary = round_down(time + offset, length);
    sys_seconds start = boundary - offset;
    if (zone(start) != offset) start = bisect(start, time, [&](auto each) { return zone(each) == offset; });
    // If the clock was changed at that moment, the period may have begun before.
    time = start - 1s;
    const bool begins_again = length < days(1) && start + offset == boundary;
    if (begins_again || round_down(time + zone(time), length) < boundary) return start;
  }
}

}  // namespace

Result<seconds> parse_period(std::string_view text) {
  text = trim(text);
  if (lower(text) == "week") return seconds(weeks(1));
  if (lower(text) == "month") return seconds(months(1));
  if (text.ends_with('M') && parse_number(text.substr(0, text.size() - 1), 0, INT64_MAX))
    return Problem{"it is ambiguous; write m for minutes, or the word month"};
  const auto length = parse_duration(text);
  if (!length || *length < 1s || *length % 1s != 0s || days(1) % *length != 0s)
    return Problem{"it must be week, month, or a duration that divides a day, like 30s, 15m, 1h or 1d"};
  return floor<seconds>(*length);
}

std::string format_local(const LocalTime& local) {
  // The format has no room for an offset's seconds.
  const auto offset = duration_cast<minutes>(local.utc_offset);
  const auto reading = fmt::gmtime((local.time + offset).time_since_epoch() / 1s);
  if (offset == 0s) return fmt::format("{:%FT%T}Z", reading);
  return fmt::format("{:%FT%T}{}{:02}:{:02}", reading, offset < 0s ? '-' : '+', abs(offset) / 1h,
                     abs(offset) % 1h / 1min);
}

Period period_at(ServerTime time, seconds length, const TimeZone& zone) {
  const sys_seconds now = floor<seconds>(time);
  const sys_seconds start = start_of(now, length, zone);
  const auto is_later = [&](sys_seconds each) { return start_of(each, length, zone) > start; };
  return {{start, zone(start)}, bisect(now, now + length + days(1), is_later)};
}

}  // namespace zklock
