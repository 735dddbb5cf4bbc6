#include "core/lock/schedule.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "core/schema/layout.h"

namespace zklock::core {
namespace {

// A run without a period of its own counts for the one in which it started.
ServerTime time_that_counts(const Run& run) { return run.period ? run.period->time : *run.started; }

std::string name_occasion(const Schedule& schedule) {
  if (schedule.once) return "the key " + quote(*schedule.once);
  if (schedule.period) return "the period from " + format_local(schedule.period->start);
  return "the last " + format_duration(*schedule.min_interval);
}

// A run that version 0.1.0 stored has no place in the history, so the next start gives it one.
std::vector<Run> number_earlier_runs(RunRecord& record) {
  std::vector<Run> numbered;
  auto& [last_run, last_success, once, recent, count] = record;
  if (last_success && !last_success->number) {
    last_success->number = count++;
    numbered.push_back(*last_success);
    if (last_run->call == last_success->call) last_run->number = last_success->number;
  }
  if (last_run && !last_run->number) {
    last_run->number = count++;
    numbered.push_back(*last_run);
  }
  return numbered;
}

}  // namespace

std::optional<std::string> clock_problem(const Schedule& schedule, ServerTime time, Duration elapsed) {
  const Duration ahead = schedule.called - time;
  const Duration error = std::max(ahead, -ahead - elapsed);
  if (!schedule.period || error <= clock_tolerance) return std::nullopt;
  return fmt::format("this host's clock is {} {} ZooKeeper's, and --every allows {}; set the clocks right",
                     format_duration(error), error == ahead ? "ahead of" : "behind",
                     format_duration(clock_tolerance));
}

bool is_for_occasion(const Schedule& schedule, ServerTime arrival, const Run& run) {
  if (schedule.once) return run.key == encode_name(*schedule.once);
  if (schedule.period) return time_that_counts(run) >= schedule.period->start.time;
  return schedule.min_interval && arrival - *run.started < *schedule.min_interval;
}

std::optional<Outcome> verdict(const Schedule& schedule, const RunRecord& record,
                               const std::vector<Run>& runs, bool holds) {
  if (schedule.force) return std::nullopt;
  if (schedule.once && std::ranges::count(record.once, encode_name(*schedule.once)) != 0)
    return Outcome{Ending::skipped, fmt::format("a run with {} has succeeded", name_occasion(schedule))};
  for (auto run = runs.rbegin(); run != runs.rend() && !schedule.once; ++run) {
    if (schedule.retry_failed && run->result != RunResult::succeeded) continue;
    return Outcome{Ending::skipped, fmt::format("{} started a run at {}",
                                                run->id.empty() ? "another call" : printable(run->id),
                                                format_time(*run->started))};
  }
  if (!schedule.attempts || std::ssize(runs) < *schedule.attempts) return std::nullopt;
  // The last attempt may yet succeed.
  if (!holds && runs.back().result == RunResult::running) return std::nullopt;
  return Outcome{Ending::busy, fmt::format("the attempts for {} are used up, after {} without success; see "
                                           "zklock history, and add --force to run it anyway",
                                           name_occasion(schedule), runs.size())};
}

bool outdoes(const Run& success, const Run& earlier) {
  const bool tried_other_key =
      earlier.key && earlier.key != success.key && earlier.result != RunResult::succeeded;
  // A rerun by hand, or a host with a slow clock, can come after the run of a later period.
  return !tried_other_key && time_that_counts(earlier) <= time_that_counts(success);
}

std::vector<Run> add_start(RunRecord& record, Run run) {
  std::vector<Run> changed = number_earlier_runs(record);
  run.number = record.count++;
  record.last_run = changed.emplace_back(run);
  std::erase_if(record.recent, [&](const Run& each) { return each.call == run.call; });
  if (std::ssize(record.recent) > kept_runs)
    record.recent.erase(record.recent.begin(), record.recent.end() - kept_runs);
  record.recent.push_back(run);
  return changed;
}

std::vector<Run> add_result(RunRecord& record, RunResult result, std::optional<int> exit_status) {
  Run& run = *record.last_run;
  run.result = result;
  run.exit_status = exit_status;
  const bool succeeded = result == RunResult::succeeded;
  std::erase_if(record.recent,
                [&](const Run& each) { return each.call == run.call || (succeeded && outdoes(run, each)); });
  record.recent.push_back(run);
  if (succeeded) record.last_success = run;
  if (succeeded && run.key) {
    std::erase(record.once, *run.key);
    record.once.push_back(*run.key);
    if (record.once.size() > kept_once_keys) record.once.erase(record.once.begin());
  }
  return run.number ? std::vector{run} : std::vector<Run>();
}

void remove_start(RunRecord& record, const std::optional<Run>& displaced) {
  std::erase_if(record.recent, [&](const Run& each) { return each.call == record.last_run->call; });
  record.count = record.last_run->number.value_or(record.count);
  record.last_run = displaced;
}

bool remove_key(RunRecord& record, const std::string& key) {
  const std::string encoded = encode_name(key);
  bool found = std::erase(record.once, encoded) != 0;
  for (Run& run : record.recent) {
    if (run.key != encoded) continue;
    run.key.reset();
    found = true;
  }
  return found;
}

}  // namespace zklock::core
