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

Sample held_since(const LockView& lock) {
  ServerTime first = ServerTime::max();
  for (const core::Member& member : lock.members) {
    if (member.holds) first = std::min(first, member.entry.since());
  }
  return first != ServerTime::max() ? Sample(timestamp(first)) : std::nullopt;
}

// While one is going, the run before it counts, or an alert would clear for as long as each try takes.
Sample last_run_succeeded(const LockView& lock) {
  const auto& last = lock.runs.last_run;
  const auto& success = lock.runs.last_success;
  if (!last) return std::nullopt;
  if (last->result != core::RunResult::running || lock.crashed())
    return last->result == core::RunResult::succeeded ? "1" : "0";
  if (last->number.value_or(0) == 0) return std::nullopt;
  return success && success->number == *last->number - 1 ? "1" : "0";
}

Sample leader_ready(const LockView& lock) {
  const auto stands = [](const core::Member& each) {
    return each.entry.info.machine || each.entry.info.candidate;
  };
  if (lock.refused || !(lock.term || !lock.aside.empty() || std::ranges::any_of(lock.members, stands)))
    return std::nullopt;
  return !lock.members.empty() && lock.members.front().entry.ready() ? "1" : "0";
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
    {"zklock_held_since_timestamp_seconds", "When its earliest present holder got it.", held_since},
    {"zklock_leader_ready", "For an election: 1 if it has a leader that is ready.", leader_ready},
    {"zklock_last_run_succeeded", "1 if the last recorded run that has ended was a success.",
     last_run_succeeded},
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
