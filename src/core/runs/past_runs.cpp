#include "core/runs/past_runs.h"

#include <algorithm>
#include <set>

#include "core/runs/schedule.h"

namespace zklock::core {
namespace {

using namespace std::chrono_literals;

// Of the two offsets, the lesser puts the start of a period between the runs into that period, wherever the
// clock was changed.
TimeZone zone_between(const Run& earlier, const Run& later, const TimeZone& readers_zone) {
  const auto fits = [&](const Run& run) { return readers_zone(run.period->time) == run.period->utc_offset; };
  if (fits(earlier) && fits(later)) return readers_zone;
  return [least = std::min(earlier.period->utc_offset, later.period->utc_offset)](ServerTime /*time*/) {
    return least;
  };
}

Period period_of(const Run& run, const Calendar& calendar, const TimeZone& zone) {
  if (run.cause == Cause::schedule && run.calendar != calendar)
    return period_at(latest_start(run), calendar, zone);
  const auto [start, offset] = *run.period;
  return period_at(start + (offset - zone(start)) % calendar.length, calendar, zone);
}

// Where --every has changed, a period is missed only if the longer one is.
std::optional<Calendar> calendar_between(const Run& earlier, const Run& later) {
  if (!earlier.calendar || !later.calendar) return std::nullopt;
  return (earlier.calendar->length > later.calendar->length ? earlier : later).calendar;
}

}  // namespace

Task<NumberedRuns> read_history_nodes(Client& zk, std::string action, std::string path,
                                      std::vector<std::string> nodes) {
  const auto replies = co_await zk.get_all(path, nodes);
  NumberedRuns runs;
  for (const auto& [node, reply] : replies) {
    if (is_refusal(reply)) co_return refusal(action, path + '/' += node, reply);
    if (const auto run = read_history_node(reply.text, reply.stat.modified)) runs.emplace(*run->number, *run);
  }
  co_return runs;
}

std::vector<Run> past_runs(const RunRecord& record, const NumberedRuns& nodes) {
  std::vector<Run> runs;
  std::set<std::string> calls;
  const auto add = [&](const Run& run) {
    if (std::ssize(runs) < kept_runs && calls.insert(run.call).second) runs.push_back(run);
  };
  if (record.last_run) add(*record.last_run);
  // A run that version 0.1.0 stored has no node yet.
  if (record.last_success && !record.last_success->number) add(*record.last_success);
  for (auto each = std::reverse_iterator(nodes.lower_bound(record.count)); each != nodes.rend(); ++each) {
    // A node with the last run's number may have been given to another since.
    if (each->first != record.last_run->number) add(each->second);
  }
  return runs;
}

ServerTime forgotten_until(const std::vector<Run>& runs) {
  return !runs.empty() && runs.back().number > 0 ? latest_start(runs.back()) : ServerTime::min();
}

std::vector<Gap> missed_periods(const std::vector<Run>& runs, const TimeZone& readers_zone) {
  std::multimap<ServerTime, const Run*, std::greater<>> by_time;
  for (const Run& run : runs) {
    if (run.cause != Cause::other) by_time.emplace(run.period ? run.period->time : *run.started, &run);
  }
  std::vector<Gap> gaps;
  std::size_t count = 0;
  const Run* later = nullptr;
  for (const auto& [time, earlier] : by_time) {
    const Run* next = std::exchange(later, earlier);
    const auto calendar = next != nullptr ? calendar_between(*earlier, *next) : std::nullopt;
    if (!calendar) continue;
    const TimeZone zone = zone_between(*earlier, *next, readers_zone);
    const ServerTime after = std::max(period_of(*earlier, *calendar, zone).start.time, forgotten_until(runs));
    Gap gap;
    for (LocalTime start = period_of(*next, *calendar, zone).start; count < most_missed; ++count) {
      start = period_at(start.time - 1s, *calendar, zone).start;
      if (start.time <= after) break;
      gap.push_back(start);
    }
    if (!gap.empty()) gaps.push_back(std::move(gap));
  }
  return gaps;
}

}  // namespace zklock::core
