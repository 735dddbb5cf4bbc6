// Durations, numbers and switches, as people type and read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace zklock {

// Small enough that no sum of durations and times can overflow.
inline constexpr Duration longest_duration = std::chrono::days(3650);

Result<Duration> parse_duration(std::string_view text);
// Whether it starts like 1M, which is a month to systemd and a minute to whoever ignores case.
bool may_mean_months(std::string_view text);
Result<std::int64_t> parse_number(std::string_view text, std::int64_t least, std::int64_t most);
Result<bool> parse_switch(std::string_view text);

// Rounded for reading: "250ms", "1.5s", "3m20s", "2d4h".
std::string format_duration(Duration duration);

// RFC 3339, in UTC.
std::string format_time(ServerTime time);

}  // namespace zklock
