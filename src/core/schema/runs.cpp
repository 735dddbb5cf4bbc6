#include "core/schema/runs.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "core/schema/json.h"

namespace zklock::core {
namespace {

using namespace stored;
using std::chrono::seconds;

constexpr std::int64_t last_number = INT64_MAX / 2;
// In the order of RunResult.
constexpr std::array<std::string_view, 7> result_names{"running", "succeeded", "failed",     "overran",
                                                       "evicted", "lost",      "interrupted"};

void read_period(const Json& json, Run& run) {
  const auto start = time_at(json, "period_ms");
  if (!start) return;
  const Json offset = json.value("utc_offset_s", Json());
  run.has_zone = offset.is_number_integer() && offset > -86400 && offset < 86400;
  run.period = {*start, seconds(run.has_zone ? offset.get<int>() : 0)};
  const Calendar calendar{seconds(number_at(json, "every_s", INT32_MAX).value_or(0)),
                          seconds(number_at(json, "from_s", INT32_MAX).value_or(0))};
  if (is_valid(calendar)) run.calendar = calendar;
  run.clock_ahead = duration_at(json, "clock_ahead_ms").value_or(milliseconds(0));
}

// The fields that version 0.1.0 did not store.
void read_details(const Json& json, Run& run) {
  if (run.result == RunResult::failed && is_true(json, "interrupted")) run.result = RunResult::interrupted;
  run.number = number_at(json, "number", last_number);
  run.host = text_at(json, "host");
  run.note = text_at(json, "note");
  read_period(json, run);
  run.unconfirmed = is_true(json, "unconfirmed");
  if (run.period && is_true(json, "backfill")) run.cause = Cause::backfill;
  if (!run.period && is_true(json, "unscheduled")) run.cause = Cause::other;
}

// Those of them by which a caller counts the run.
Json write_claim(const Run& run) {
  Json json = Json::object();
  json["call"] = run.call;
  if (run.cause != Cause::schedule) json[run.cause == Cause::backfill ? "backfill" : "unscheduled"] = true;
  if (run.unconfirmed) json["unconfirmed"] = true;
  if (!run.period) return json;
  put_time(json, "period_ms", run.period->time);
  if (!run.calendar) return json;
  json["utc_offset_s"] = run.period->utc_offset.count();
  json["every_s"] = run.calendar->length.count();
  if (run.calendar->shift.count() != 0) json["from_s"] = run.calendar->shift.count();
  if (run.clock_ahead.count() != 0) json["clock_ahead_ms"] = run.clock_ahead.count();
  return json;
}

Json write_details(const Run& run) {
  Json json = write_claim(run);
  if (run.result == RunResult::interrupted) json["interrupted"] = true;
  if (run.period && run.has_zone) json["utc_offset_s"] = run.period->utc_offset.count();
  put(json, "number", run.number);
  put(json, "host", run.host);
  put(json, "note", run.note);
  return json;
}

std::optional<Run> read_run(const Json& json, ServerTime modified) {
  const auto token = token_at(json, "token");
  const auto* name = std::ranges::find(result_names, text_at(json, "result").value_or(""));
  const auto started = time_at(json, "started_ms", modified);
  const auto finished = time_at(json, "finished_ms", modified);
  if (!token || name == result_names.end() || !started || !finished) return std::nullopt;
  Run run{text_at(json, "call").value_or(""), *token, text_at(json, "id").value_or(""), text_at(json, "key"),
          static_cast<RunResult>(name - result_names.begin())};
  if (const auto status = number_at(json, "exit_status", 255)) run.exit_status = static_cast<int>(*status);
  run.started = started;
  if (run.result != RunResult::running) run.finished = finished;
  read_details(json, run);
  return run;
}

Json write_run(const Run& run, Json json = Json::object()) {
  json["call"] = run.call;
  json["token"] = std::to_string(run.token);
  json["id"] = run.id;
  // Format 1 has no result "interrupted".
  const bool interrupted = run.result == RunResult::interrupted;
  json["result"] = result_name(interrupted ? RunResult::failed : run.result);
  if (interrupted) json["interrupted"] = true;
  put(json, "key", run.key);
  put(json, "exit_status", run.exit_status);
  put_time(json, "started_ms", run.started);
  put_time(json, "finished_ms", run.finished);
  return json;
}

Json write_briefly(const Run& run) {
  Json json = write_claim(run);
  if (run.result == RunResult::succeeded) json["succeeded"] = true;
  put(json, "key", run.key);
  put_time(json, "started_ms", run.started);
  return json;
}

// "history" is behind the rest in a record that version 0.1.0 was the last to write. False if it is damaged.
bool read_history(const Json& json, RunRecord& record) {
  const auto count = number_at(json, "count", last_number);
  if (!count || !present(json, "recent") || !json["recent"].is_array()) return false;
  record.count = *count;
  for (const Json& brief : json["recent"]) {
    Run& run = record.recent.emplace_back(Run{.call = text_at(brief, "call").value_or("")});
    run.key = text_at(brief, "key");
    run.result = is_true(brief, "succeeded") ? RunResult::succeeded : RunResult::failed;
    run.started = time_at(brief, "started_ms", record.last_run->started);
    if (!run.started) return false;
    read_details(brief, run);
  }
  for (const auto& [key, run] :
       {std::pair{"last_run", &record.last_run}, {"last_success", &record.last_success}}) {
    if (*run && present(json, key) && text_at(json[key], "call") == (*run)->call)
      read_details(json[key], **run);
  }
  return true;
}

void catch_up(const Run& run, std::vector<Run>& recent) {
  const auto known = std::ranges::find(recent, run.call, &Run::call);
  if (known != recent.end()) {
    known->id = run.id;
    known->result = run.result;
    known->started = run.started;
    if (run.period) std::tie(known->period, known->has_zone) = std::tie(run.period, run.has_zone);
  } else if (!run.number) {
    recent.push_back(run);
  } else if (!recent.empty() && run.started <= recent.back().started) {
    // A success that the runs after it have pushed out.
    recent.insert(recent.begin(), run);
  }
}

}  // namespace

std::string_view result_name(RunResult result) { return result_names.at(static_cast<std::size_t>(result)); }

Result<RunRecord> read_runs(std::string_view data, ServerTime modified) {
  const Json json = parse(data);
  if (!is_current(json) || !present(json, "last_run") || !present(json, "once") || !json["once"].is_array()) {
    return why_unreadable(data);
  }
  RunRecord record{read_run(json["last_run"], modified)};
  if (!record.last_run) return why_unreadable(data);
  if (present(json, "last_success")) {
    record.last_success = read_run(json["last_success"], modified);
    if (!record.last_success) return why_unreadable(data);
  }
  for (const Json& key : json["once"]) {
    if (!key.is_string()) return why_unreadable(data);
    record.once.push_back(key.get<std::string>());
  }
  if (present(json, "history") && !read_history(json["history"], record)) return why_unreadable(data);
  if (record.last_success) catch_up(*record.last_success, record.recent);
  catch_up(*record.last_run, record.recent);
  return record;
}

std::string write_runs(const RunRecord& record, std::string_view previous) {
  Json json = parse(previous);
  Json history = Json::object();
  for (const auto& [key, run] :
       {std::pair{"last_run", &record.last_run}, {"last_success", &record.last_success}}) {
    json[key] = *run ? write_run(**run) : Json();
    if (*run) history[key] = write_details(**run);
  }
  history["count"] = record.count;
  history["recent"] = Json::array();
  for (const Run& run : record.recent) history["recent"].push_back(write_briefly(run));
  json["once"] = record.once;
  json["history"] = std::move(history);
  return dump(std::move(json));
}

std::optional<Run> read_history_node(std::string_view data, ServerTime modified) {
  const auto run = read_run(parse(data), modified);
  return run && run->number ? run : std::nullopt;
}

std::string write_history_node(const Run& run) { return dump(write_run(run, write_details(run))); }

}  // namespace zklock::core
