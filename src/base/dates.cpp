#include "base/dates.h"

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.h"
#include "base/values.h"

namespace zklock {
namespace {

using namespace std::chrono;

// Each of these removes what it reads from the front of the text, which is in lower case.
bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::optional<int> take_number(std::string_view& text, std::size_t least_digits, int most) {
  const std::string_view digits = take_span(text, "0123456789");
  const auto number = parse_number(digits, 0, most);
  return number && digits.size() >= least_digits ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::optional<seconds> take_time(std::string_view& text) {
  const auto hour = take_number(text, 1, 23);
  const auto minute = take(text, ":") ? take_number(text, 2, 59) : std::nullopt;
  const auto second = take(text, ":") ? take_number(text, 2, 59) : 0;
  if (!hour || !minute || !second) return std::nullopt;
  return hours(*hour) + minutes(*minute) + seconds(*second);
}

// With the T that may follow it.
std::optional<local_days> take_date(std::string_view& text) {
  const auto y = take_number(text, 4, 9999);
  const auto m = take(text, "-") ? take_number(text, 1, 12) : std::nullopt;
  const auto d = take(text, "-") ? take_number(text, 1, 31) : std::nullopt;
  if (y < 1970 || !m || !d || !(year(*y) / *m / *d).ok()) return std::nullopt;
  if (text.size() > 1) take(text, "t");
  return local_days(year(*y) / *m / *d);
}

// That of the first week.
std::optional<local_days> take_weekday(std::string_view& text) {
  constexpr auto names = std::to_array<std::string_view>(
      {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
  const std::string_view word = take_span(text, lower_case_letters);
  const auto* name = std::ranges::find_if(names, [&](auto each) { return each.starts_with(word); });
  if (word.size() < 3 || name == names.end()) return std::nullopt;
  return floor<days>(first_monday) + days(name - names.begin());
}

std::optional<seconds> take_offset(std::string_view& text) {
  if (take(text, "z")) return 0s;
  const bool behind = take(text, "-");
  const auto size = behind || take(text, "+") ? take_time(text) : std::nullopt;
  return size && behind ? -*size : size;
}

// The times that the text can mean; none if it is malformed.
std::vector<ServerTime> times_meant(std::string_view text, const Calendar& calendar, const TimeZone& zone) {
  const auto date = take_date(text);
  if (!date) return {};
  if (text.empty()) return {times_of(*date + calendar.shift % days(1), zone).front()};
  const auto time = take_time(text);
  if (!time) return {};
  if (take(text, ".")) take_span(text, "0123456789");
  if (text.empty()) return times_of(*date + *time, zone);
  const auto offset = take_offset(text);
  if (!offset || !text.empty()) return {};
  return {ServerTime(date->time_since_epoch() + *time - *offset)};
}

}  // namespace

Result<Calendar> parse_every(std::string_view text) {
  text = trim(text);
  if (may_mean_months(text)) return Problem{"it is ambiguous; write m for minutes, or the word month"};
  const std::string lowered = lower(text);
  std::string_view word = lowered;
  if (take(word, "@") || take(word, "1")) word = trim(word);
  if (word == "hour" || word == "hourly") return Calendar{hours(1)};
  if (word == "day" || word == "daily") return Calendar{days(1)};
  if (word == "week" || word == "weekly") return Calendar{weeks(1)};
  if (word == "month" || word == "monthly") return Calendar{months(1)};
  const auto length = parse_duration(text);
  if (length && *length % 1s == 0s && *length != months(1) && is_valid({floor<seconds>(*length)}))
    return Calendar{floor<seconds>(*length)};
  return Problem{
      "it must be month, whole days or weeks like 1d or 2w, or a duration that divides a day, like 15m or "
      "1h"};
}

Result<Calendar> parse_from(std::string_view text, seconds length) {
  const std::string lowered = lower(trim(text));
  std::string_view rest = lowered;
  const bool by_weekday = rest.find_first_of(lower_case_letters) == 0;
  std::optional<local_days> date = length == months(1) ? local_days() : floor<days>(first_monday);
  if (by_weekday) {
    date = take_weekday(rest);
  } else if (rest.find('-') != std::string_view::npos) {
    date = take_date(rest);
  }
  const auto time = rest.empty() && !lowered.empty() ? 0s : take_time(rest);
  if (!date || !time || !rest.empty())
    return Problem{"write a local time like 04:30, 'sun 03:00', 2027-01-03 or '2027-01-03 03:00'"};
  if (by_weekday && length % weeks(1) != 0s)
    return Problem{"only a period of whole weeks begins on a weekday; give a time or a date"};
  return calendar_from(*date + *time, length);
}

Result<Period> parse_period(std::string_view text, const Calendar& calendar, const TimeZone& zone,
                            const Period& current) {
  const std::string lowered = lower(trim(text));
  if (lowered == "previous") return period_at(current.start.time - 1s, calendar, zone);
  const auto times = times_meant(lowered, calendar, zone);
  if (times.empty())
    return Problem{"write previous, or a date like 2027-01-05, '2027-01-05 14:00' or 2027-01-05T14:00:00Z"};
  const Period period = period_at(times.front(), calendar, zone);
  if (times.back() >= period.end) {
    return Problem{"the clock shows that time twice, in two periods; add " +
                   format_offset(zone(times.front())) + " or " + format_offset(zone(times.back()))};
  }
  if (period.start.time >= current.end)
    return Problem{"that period lies ahead, as it begins at " + format_local(period.start) +
                   "; name an earlier one"};
  return period;
}

}  // namespace zklock
