#include "base/values.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "base/text.h"

namespace zklock {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view name;
  Duration length;
  std::array<std::string_view, 2> words;  // each also with an s

  bool is_called(std::string_view word) const {
    if (word == name) return true;
    if (word.ends_with('s')) word.remove_suffix(1);
    return std::ranges::count(words, word) != 0;
  }
};
constexpr auto units = std::to_array<Unit>({{"w", 168h, {"wk", "week"}},
                                            {"d", 24h, {"day", "day"}},
                                            {"h", 1h, {"hr", "hour"}},
                                            {"m", 1min, {"min", "minute"}},
                                            {"s", 1s, {"sec", "second"}},
                                            {"ms", 1ms, {"msec", "millisecond"}}});

}  // namespace

bool may_mean_months(std::string_view text) {
  text = trim(text);
  if (take_span(text, "0123456789.").empty() || !text.starts_with('M')) return false;
  return lower(text.substr(1)).find_first_of(lower_case_letters) != 0;
}

Result<Duration> parse_duration(std::string_view text) {
  if (may_mean_months(text))
    return Problem{"it is ambiguous; write m for minutes, or months as days, like 30d"};
  const Problem malformed{"it is not a duration; write it like 250ms, 1.5s, 10m, 1h30m or 1d"};
  const std::string lowered = lower(trim(text));
  std::string_view rest = lowered;
  const auto* next_unit = units.begin();
  double total = 0;
  do {
    const std::string digits(take_span(rest, "0123456789."));
    char* end = nullptr;
    const double number = std::strtod(digits.c_str(), &end);
    if (digits.empty() || *end != '\0') return malformed;
    auto name = take_span(rest, lower_case_letters);
    // Only a lone number means seconds: "1h30" could as well mean minutes.
    if (name.empty() && rest.empty() && next_unit == units.begin()) name = "s";
    const auto* unit = std::find_if(next_unit, units.end(), [&](const Unit& u) { return u.is_called(name); });
    if (unit == units.end()) return malformed;
    total += number * static_cast<double>(unit->length.count());
    next_unit = unit + 1;
  } while (!rest.empty());
  if (total > static_cast<double>(longest_duration.count())) return Problem{"the longest duration is 3650d"};
  return std::chrono::round<Duration>(std::chrono::duration<double, Duration::period>(total));
}

Result<std::int64_t> parse_number(std::string_view text, std::int64_t least, std::int64_t most) {
  text = trim(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < least || number > most) {
    return Problem{fmt::format("it is not a whole number from {} to {}", least, most)};
  }
  return number;
}

Result<bool> parse_switch(std::string_view text) {
  const std::string word = lower(trim(text));
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return Problem{"it is neither true nor false"};
}

std::string format_duration(Duration duration) {
  duration = std::max(duration, Duration::zero());
  if (duration > 0s && duration < 1s) return fmt::format("{}ms", duration / 1ms);
  if (duration < 1min) return fmt::format("{:g}s", static_cast<double>(duration / 100ms) / 10);
  // Days read better than weeks.
  const auto* unit =
      std::find_if(units.begin() + 1, units.end(), [&](const Unit& u) { return duration >= u.length; });
  std::string text = fmt::format("{}{}", duration / unit->length, unit->name);
  const auto remainder = duration % unit->length / (unit + 1)->length;
  if (remainder != 0) text += fmt::format("{}{}", remainder, (unit + 1)->name);
  return text;
}

std::string format_time(ServerTime time) {
  const auto since_1970 = time.time_since_epoch();
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(since_1970 / 1s), since_1970 % 1s / 1ms);
}

}  // namespace zklock
