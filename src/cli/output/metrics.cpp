// Locks as metrics.
#include <fmt/format.h>
#include "cli/output/formats.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace zklock::cli {
namespace {

using core::LockView;
using Sample = std::optional<std::string>;

std::string label_value(std::string_view text) {
  std::string value = "\"";
  for (const char c : text) {
    if (c == '\\' || c == '"' || c == '\n') value += '\\';
    value += c == '\n' ? 'n' : c;
  }
  return value + '"';
}

// A label must be UTF-8. Two names that are not could be shown alike, so they get a second label.
std::string labels(const std::string& name) {
  for (std::string_view rest = name; !rest.empty();) {
    if (take_character(rest).code) continue;
    return fmt::format("name={},encoded={}", label_value(printable(name)),
                       label_value(core::encode_name(name)));
  }
  return "name=" + label_value(name);
}

Sample members(const LockView& lock, bool holds) {
  if (lock.refused) return std::nullopt;
  return std::to_string(std::ranges::count(lock.members, holds, &core::Member::holds));
}

std::string timestamp(ServerTime time) {
  const auto milliseconds = time.time_since_epoch().count();
  return fmt::format("{}.{:03}", milliseconds / 1000, milliseconds % 1000);
}

Sample last_start(const LockView& lock) {
  return lock.runs.last_run ? Sample(timestamp(*lock.runs.last_run->started)) : std::nullopt;
}

Sample last_success(const LockView& lock) {
  if (!lock.runs.last_run) return std::nullopt;
  const auto& run = lock.runs.last_success;
  return run ? timestamp(run->ended()) : "0";
}

struct Metric {
  std::string_view name;
  std::string_view help;
  Sample (*sample)(const LockView&);
};
constexpr auto metrics = std::to_array<Metric>({
    {"zklock_holders", "Callers that hold the lock.",
     [](const LockView& lock) { return members(lock, true); }},
    {"zklock_waiters", "Callers that wait for it.",
     [](const LockView& lock) { return members(lock, false); }},
    {"zklock_last_run_timestamp_seconds", "When its last recorded run started.", last_start},
    {"zklock_last_success_timestamp_seconds", "When its last successful run ended; 0 if all have failed.",
     last_success},
    {"zklock_unreadable", "1 if access to it is denied, or its run record is damaged or newer.",
     [](const LockView& lock) { return Sample(lock.refused || lock.record_problem ? "1" : "0"); }},
});

}  // namespace

std::string locks_metrics(const core::Locks& locks) {
  std::string text;
  for (const Metric& metric : metrics) {
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} gauge\n", metric.name, metric.help);
    for (const auto& [name, lock] : locks) {
      if (const Sample value = metric.sample(lock))
        text += fmt::format("{}{{{}}} {}\n", metric.name, labels(name), *value);
    }
  }
  return text;
}

}  // namespace zklock::cli
