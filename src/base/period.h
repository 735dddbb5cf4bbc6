// Calendar periods in a time zone. A period begins when the local clock reaches or jumps over a boundary. If
// the clock is set back and reaches it again, only a period shorter than a day begins again: the hour that
// repeats in autumn is two periods, but no day is.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/time.h"

namespace zklock {

// What a local clock shows.
using Reading = std::chrono::local_seconds;

struct Calendar {
  // A part of a day, whole days, or std::chrono's months(1).
  std::chrono::seconds length{};
  // How far the boundaries lie after the usual ones, which count from Monday 1970-01-05 or from the 1st.
  std::chrono::seconds shift{};

  bool operator==(const Calendar&) const = default;
};
inline constexpr Reading first_monday = std::chrono::local_days(std::chrono::days(4));
bool is_valid(const Calendar& calendar);
// The one with a boundary there.
Calendar calendar_from(Reading boundary, std::chrono::seconds length);

// How far the local clock is ahead of UTC at that time.
using TimeZone = std::function<std::chrono::seconds(ServerTime)>;

// When the clock shows that: once or twice. For a reading that it jumps over, the time of the jump.
std::vector<ServerTime> times_of(Reading reading, const TimeZone& zone);

struct LocalTime {
  ServerTime time;
  std::chrono::seconds utc_offset{};
};
// RFC 3339, to the second.
std::string format_local(const LocalTime& local);
// As in "+02:00".
std::string format_offset(std::chrono::seconds utc_offset);

struct Period {
  LocalTime start;
  ServerTime end;
};
Period period_at(ServerTime time, const Calendar& calendar, const TimeZone& zone);

}  // namespace zklock
