// Reports, locks, histories, findings and events as JSON.
#include <nlohmann/json.hpp>
#include "cli/output/formats.h"

#include <climits>

#include "base/values.h"

namespace zklock::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json time_json(const std::optional<ServerTime>& time) { return time ? Json(format_time(*time)) : Json(); }
double seconds(Duration duration) {
  return static_cast<double>(duration / std::chrono::milliseconds(1)) / 1000;
}

Json priority_json(const core::Entry& entry) {
  return entry.info.candidate || entry.priority() != 0 ? Json(entry.priority()) : Json();
}

void add_caller(const core::TicketInfo& info, Json& json) {
  json["id"] = or_null(info.id);
  json["host"] = or_null(info.host);
  json["pid"] = or_null(info.pid);
  json["user"] = or_null(info.user);
  json["program"] = or_null(info.program);
  json["note"] = or_null(info.note);
  json["version"] = or_null(info.zklock_version);
}

Json aside_json(const core::Entry& entry) {
  Json json;
  add_caller(entry.info, json);
  json["since"] = time_json(entry.since());
  json["priority"] = priority_json(entry);
  json["reason"] = or_null(entry.info.reason);
  return json;
}

Json step_json(const core::Entry& step) {
  Json json;
  add_caller(step.info, json);
  json["since"] = time_json(step.since());
  json["state"] = core::step_state(step);
  return json;
}

Json member_json(const core::Member& member) {
  const core::TicketInfo& info = member.entry.info;
  Json json;
  json["token"] = std::to_string(member.entry.token());
  json["mode"] = core::mode_name(member.entry.ticket.kind.mode);
  add_caller(info, json);
  json["slot"] = or_null(member.slot);
  json["since"] = time_json(member.entry.since());
  json["node"] = member.entry.ticket.node;
  json["stopping"] = info.stop.has_value();
  json["owner"] = or_null(member.entry.owner());
  json["expires"] =
      member.entry.expires() == ServerTime::max() ? Json("never") : time_json(member.entry.expires());
  json["state"] = member.state();
  json["priority"] = priority_json(member.entry);
  json["ready"] = info.candidate ? Json(member.entry.ready()) : Json();
  json["steps"] = Json::array();
  for (const core::Entry& step : member.entry.steps) json["steps"].push_back(step_json(step));
  return json;
}

Json run_json(const std::optional<core::Run>& run, bool crashed) {
  Json json;
  if (!run) return json;
  json["token"] = std::to_string(run->token);
  json["id"] = run->id;
  json["key"] = run->key ? Json(core::decode_name(*run->key)) : Json();
  json["result"] = crashed ? "crashed" : core::result_name(run->result);
  json["exit_status"] = or_null(run->exit_status);
  json["started"] = time_json(run->started);
  json["finished"] = time_json(run->finished);
  json["period"] = run->period ? Json(format_local(*run->period)) : Json();
  json["host"] = or_null(run->host);
  json["note"] = or_null(run->note);
  return json;
}

Json term_json(const core::LockView& lock) {
  Json json;
  if (!lock.term) return json;
  json["token"] = std::to_string(lock.term->token);
  json["id"] = lock.term->id;
  json["host"] = lock.term->host;
  json["state"] = lock.term_state();
  json["fence"] = lock.term->wants_fence;
  return json;
}

Json eviction_json(const core::Eviction& eviction) {
  Json json;
  json["token"] = std::to_string(eviction.token);
  json["id"] = or_null(eviction.id);
  json["host"] = or_null(eviction.host);
  json["time"] = time_json(eviction.time);
  json["by"] = eviction.request.by;
  json["note"] = or_null(eviction.request.note);
  json["forced"] = eviction.forced;
  return json;
}

Json past_term_json(const core::PastTerm& term) {
  Json json;
  json["token"] = std::to_string(term.token);
  json["id"] = term.id;
  json["host"] = term.host;
  json["state"] = term.state;
  json["fence"] = term.wants_fence;
  json["reason"] = or_null(term.reason);
  json["started"] = time_json(term.started);
  json["finished"] = time_json(term.finished);
  return json;
}

std::string lock_object(const core::LockView& lock) {
  Json json;
  json["name"] = lock.name;
  json["path"] = lock.path;
  json["holders"] = Json::array();
  json["waiters"] = Json::array();
  for (const auto& member : lock.members)
    json[member.holds ? "holders" : "waiters"].push_back(member_json(member));
  json["aside"] = Json::array();
  for (const auto& entry : lock.aside) json["aside"].push_back(aside_json(entry));
  json["last_run"] = run_json(lock.runs.last_run, lock.crashed());
  json["last_success"] = run_json(lock.runs.last_success, false);
  json["term"] = term_json(lock);
  json["order"] = lock.order ? Json(std::to_string(*lock.order)) : Json();
  json["error"] = lock.refused ? Json(lock.refused->message) : or_null(lock.record_problem);
  return dump(json);
}

}  // namespace

std::string report_json(const Caller& caller, const core::Outcome& outcome,
                        const std::vector<std::string>& slots) {
  Json json;
  json["outcome"] = core::outcome_name(outcome.ending);
  json["exit_status"] = outcome.exit.shell_status();
  json["token"] = outcome.tally.token ? Json(std::to_string(*outcome.tally.token)) : Json();
  json["waited_seconds"] = seconds(outcome.tally.waited);
  json["held_seconds"] = seconds(outcome.tally.held);
  json["slot"] = outcome.tally.slot ? Json(slots.at(*outcome.tally.slot)) : Json();
  json["recorded"] = or_null(outcome.tally.recorded);
  json["name"] = or_null(caller.name);
  json["id"] = caller.id;
  json["started"] = time_json(caller.started);
  json["reason"] = outcome.message.empty() ? Json() : Json(outcome.message);
  return dump(json) + '\n';
}

std::string history_json(const std::string& name, const core::LockHistory& history) {
  Json json;
  json["name"] = name;
  const auto add = [&](const char* list, core::Token token, Json entry) {
    const auto eviction = std::ranges::find(history.evictions, token, &core::Eviction::token);
    entry["eviction"] = eviction != history.evictions.end() ? eviction_json(*eviction) : Json();
    json[list].push_back(std::move(entry));
  };
  json["runs"] = Json::array();
  for (const auto& [run, crashed] : history.runs) add("runs", run.token, run_json(run, crashed));
  json["missed"] = Json::array();
  for (const core::Gap& gap : history.missed) {
    for (const LocalTime& start : gap) json["missed"].push_back(format_local(start));
  }
  json["terms"] = Json::array();
  for (const core::PastTerm& term : history.terms) add("terms", term.token, past_term_json(term));
  json["evictions"] = Json::array();
  for (const core::Eviction& eviction : history.evictions)
    json["evictions"].push_back(eviction_json(eviction));
  return dump(json) + '\n';
}

std::string findings_json(const std::vector<core::Finding>& findings) {
  Json json;
  for (const core::Finding& each : findings)
    json["checks"].push_back(
        {{"name", each.name}, {"result", core::verdict_name(each.verdict)}, {"detail", each.detail}});
  return dump(json) + '\n';
}

std::string event_json(const core::Log& event, const std::string& id, std::int64_t pid, ServerTime time) {
  for (std::size_t longest = 2 * core::longest_note;; longest /= 2) {
    Json json{{"time", format_time(time)},
              {"event", event.event},
              {"name", event.name},
              {"id", id},
              {"token", event.token ? Json(std::to_string(*event.token)) : Json()},
              {"pid", pid}};
    for (const auto& [key, value] : event.details) {
      json[key] = std::visit(Match{[&](const std::string& text) { return Json(text.substr(0, longest)); },
                                   [](Duration length) { return Json(seconds(length)); },
                                   [](auto other) { return Json(other); }},
                             value);
    }
    if (std::string line = dump(json) + '\n'; line.size() <= PIPE_BUF || longest == 0) return line;
  }
}

std::string lock_json(const core::LockView& lock) { return lock_object(lock) + '\n'; }

std::string locks_json(const core::Locks& locks) {
  // Lock by lock, so that no tree of them all is built.
  std::string list;
  for (const auto& [name, lock] : locks) list.append(list.empty() ? "" : ",").append(lock_object(lock));
  return "{\"locks\":[" + list + "]}\n";
}

}  // namespace zklock::cli
