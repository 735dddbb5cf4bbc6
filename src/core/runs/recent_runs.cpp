#include "core/runs/recent_runs.h"

#include <algorithm>

#include "core/runs/schedule.h"
#include "core/schema/layout.h"

namespace zklock::core {
namespace {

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

ServerTime start_of_occasion(const Run& run) { return run.period ? run.period->time : *run.started; }

// Whether the later run, too, stops every scheduled call that the earlier one does. A rerun by hand, or a
// host with a slow clock, can come after the run of a later period.
bool covers(const Run& later, const Run& earlier) {
  if (earlier.cause == Cause::other) return true;
  if (later.cause != Cause::schedule && (later.cause != earlier.cause || later.calendar != earlier.calendar))
    return false;
  const bool alike = earlier.cause == Cause::backfill || earlier.calendar == later.calendar;
  return (alike ? start_of_occasion(earlier) : latest_start(earlier)) <= start_of_occasion(later);
}

// Whether a scheduled call could have counted it when it started. Twice the length allows for any month.
bool was_timely(const Run& run) {
  if (run.cause != Cause::backfill || !run.calendar) return run.cause == Cause::schedule;
  return *run.started < run.period->time + 2 * run.calendar->length;
}

// However many follow it, the run that keeps a period from running again must stay.
void make_room(std::vector<Run>& recent) {
  for (auto run = recent.begin(); run != recent.end() && std::ssize(recent) > kept_runs;) {
    const auto replaces = [&](const Run& later) {
      return covers(later, *run) &&
             (later.result == RunResult::succeeded || run->result != RunResult::succeeded);
    };
    const bool stays = was_timely(*run) && std::none_of(run + 1, recent.end(), replaces);
    run = stays ? run + 1 : recent.erase(run);
  }
  if (std::ssize(recent) > kept_runs) recent.erase(recent.begin(), recent.end() - kept_runs);
}

void remove_outdone(std::vector<Run>& recent, ServerTime now) {
  for (auto run = recent.begin(); run != recent.end();) {
    const bool outdone = std::any_of(run + 1, recent.end(), [&](const Run& later) {
      return later.result == RunResult::succeeded && outdoes(later, *run, now);
    });
    run = outdone ? recent.erase(run) : run + 1;
  }
}

void put_last(std::vector<Run>& recent, const Run& run) {
  std::erase_if(recent, [&](const Run& each) { return each.call == run.call; });
  make_room(recent);
  recent.push_back(run);
}

}  // namespace

bool outdoes(const Run& success, const Run& earlier, ServerTime now) {
  const bool tried_other_key =
      earlier.key && earlier.key != success.key && earlier.result != RunResult::succeeded;
  // A host with a slow clock can still call for the earlier period, and then has to find its run.
  const bool may_be_called_for = earlier.period && start_of_occasion(earlier) < start_of_occasion(success) &&
                                 now < start_of_occasion(success) + 2 * clock_tolerance;
  return !tried_other_key && !may_be_called_for && covers(success, earlier);
}

std::vector<Run> add_start(RunRecord& record, Run run) {
  std::vector<Run> changed = number_earlier_runs(record);
  run.number = record.count++;
  changed.push_back(run);
  // Nobody skips for a start on a lock without schedules, which so saves the write that confirms it.
  run.unconfirmed =
      run.cause != Cause::other || std::ranges::count(record.recent, Cause::schedule, &Run::cause) != 0;
  put_last(record.recent, record.last_run.emplace(run));
  return changed;
}

void add_confirmation(RunRecord& record) {
  record.last_run->unconfirmed = false;
  put_last(record.recent, *record.last_run);
}

std::vector<Run> add_result(RunRecord& record, RunResult result, std::optional<int> exit_status) {
  Run& run = *record.last_run;
  run.result = result;
  run.exit_status = exit_status;
  add_confirmation(record);
  remove_outdone(record.recent, *run.started);
  const bool succeeded = result == RunResult::succeeded;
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
