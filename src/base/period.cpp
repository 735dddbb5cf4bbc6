#include "base/period.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <set>

#include "base/values.h"

namespace zklock {
namespace {

using namespace std::chrono;

seconds past_multiple(seconds value, seconds length) { return (value % length + length) % length; }

// The last boundary up to that reading, or one so many later. For a month it may be one too late.
Reading boundary_near(Reading reading, int later, const Calendar& calendar) {
  const auto [length, shift] = calendar;
  if (length != months(1))
    return reading - past_multiple(reading - first_monday - shift, length) + later * length;
  const year_month_day date(floor<days>(reading));
  const year_month month = date.year() / date.month() + months(later);
  // The 31st of a shorter month is its last day.
  return std::min(local_days(month / 1) + floor<days>(shift), local_days(month / last)) + shift % days(1);
}

std::set<seconds> offsets_around(ServerTime time, const TimeZone& zone) {
  return {zone(time - days(1)), zone(time), zone(time + days(1))};
}

std::vector<ServerTime> times_by(const std::set<seconds>& offsets, Reading reading, const TimeZone& zone) {
  const sys_seconds in_utc(reading.time_since_epoch());
  std::vector<ServerTime> times;
  for (const seconds offset : offsets) {
    if (zone(in_utc - offset) == offset) times.emplace(times.begin(), in_utc - offset);
  }
  if (!times.empty()) return times;
  sys_seconds jump = in_utc - *offsets.begin();
  for (sys_seconds before = in_utc - *offsets.rbegin(); jump - before > 1s;) {
    const sys_seconds middle = before + (jump - before) / 2;
    (middle + zone(middle) < in_utc ? before : jump) = middle;
  }
  return {jump};
}

}  // namespace

bool is_valid(const Calendar& calendar) {
  const auto [length, shift] = calendar;
  if (length == months(1)) return shift >= 0s && shift < days(31);
  return shift >= 0s && shift < length && length <= longest_duration &&
         (days(1) % length == 0s || length % days(1) == 0s);
}

Calendar calendar_from(Reading boundary, seconds length) {
  if (length != months(1)) return {length, past_multiple(boundary - first_monday, length)};
  const year_month_day date(floor<days>(boundary));
  return {length, boundary - local_days(date.year() / date.month() / 1)};
}

std::vector<ServerTime> times_of(Reading reading, const TimeZone& zone) {
  return times_by(offsets_around(ServerTime(reading.time_since_epoch()), zone), reading, zone);
}

std::string format_offset(seconds utc_offset) {
  const seconds size = abs(utc_offset);
  return fmt::format("{}{:02}:{:02}", utc_offset < 0s ? '-' : '+', size / 1h, size % 1h / 1min);
}

std::string format_local(const LocalTime& local) {
  // The format has no room for an offset's seconds.
  const auto offset = duration_cast<minutes>(local.utc_offset);
  const auto reading = fmt::gmtime((local.time + offset).time_since_epoch() / 1s);
  return fmt::format("{:%FT%T}{}", reading, offset == 0s ? "Z" : format_offset(offset));
}

Period period_at(ServerTime time, const Calendar& calendar, const TimeZone& zone) {
  // Near a change of the clock, a period may begin by the old offset and end by the new.
  const std::set<seconds> offsets = offsets_around(time, zone);
  const bool is_short = calendar.length < days(1);
  std::set<ServerTime> starts;
  for (const seconds offset : offsets) {
    const Reading reading(floor<seconds>(time.time_since_epoch()) + offset);
    for (int later = -2; later <= 2; ++later) {
      const Reading boundary = boundary_near(reading, later, calendar);
      const auto times = is_short ? times_by(offsets, boundary, zone) : times_of(boundary, zone);
      starts.insert({times.front(), is_short ? times.back() : times.front()});
    }
  }
  const auto end = starts.upper_bound(time);
  const ServerTime start = *std::prev(end);
  return {{start, zone(start)}, *end};
}

}  // namespace zklock
