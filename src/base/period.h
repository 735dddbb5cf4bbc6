// Calendar periods in a time zone. A day, a week and a month go by the local date. A shorter period begins
// whenever the local clock reaches or passes a multiple of its length, so the hour that repeats in autumn is
// two periods.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace zklock {

// The length of each period: a part of a day, or std::chrono's weeks(1) or months(1).
Result<std::chrono::seconds> parse_period(std::string_view text);

// How far the local clock is ahead of UTC at that time.
using TimeZone = std::function<std::chrono::seconds(ServerTime)>;

struct LocalTime {
  ServerTime time;
  std::chrono::seconds utc_offset{};
};
// RFC 3339, to the second.
std::string format_local(const LocalTime& local);

struct Period {
  LocalTime start;
  ServerTime end;
};
Period period_at(ServerTime time, std::chrono::seconds length, const TimeZone& zone);

}  // namespace zklock
