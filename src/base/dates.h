// Periods, and where they lie, as people type them: the values of --every, --from and --period.
#pragma once

#include <string_view>

#include "base/period.h"
#include "base/result.h"

namespace zklock {

Result<Calendar> parse_every(std::string_view text);

// A time of day, a weekday or a date; the last two may have a time.
Result<Calendar> parse_from(std::string_view text, std::chrono::seconds length);

// A date with or without a time and an offset, or "previous". A date alone stands for the first time on that
// day at which a period can begin. None after the current period can be named.
Result<Period> parse_period(std::string_view text, const Calendar& calendar, const TimeZone& zone,
                            const Period& current);

}  // namespace zklock
