#include "core/schema/terms.h"

#include "core/schema/json.h"
#include "core/schema/layout.h"

namespace zklock::core {
namespace {

using namespace stored;

// A writer that does not know them keeps those of the term before.
Json details_of(const Json& json) {
  const bool apply =
      present(json, "details") && token_at(json["details"], "token") == token_at(json, "token");
  return apply ? json["details"] : Json::object();
}

std::optional<TermRecord> latest_term(const Json& json) {
  const auto token = token_at(json, "token");
  const auto ticket = text_at(json, "ticket");
  const auto id = text_at(json, "id");
  const auto host = text_at(json, "host");
  if (!token || !ticket || !id || !host || !is_current(json)) return std::nullopt;
  TermRecord term{*token, *ticket, decode_name(*id), decode_name(*host), is_true(json, "ended")};
  if (term.id.size() > longest_name || term.host.size() > longest_name) return std::nullopt;
  const Json details = details_of(json);
  term.failed = is_true(details, "failed") && !term.ended;
  term.wants_fence = is_true(details, "wants_fence");
  term.machine = text_at(details, "machine");
  term.pid = number_at(details, "pid", INT32_MAX);
  term.pid_space = text_at(details, "pid_space");
  term.reason = text_at(details, "reason");
  return term;
}

// The last write tells the start of a term that is not over, and else its end.
Json summary_of(const TermRecord& term, const Json& json, ServerTime modified) {
  const Json details = details_of(json);
  const bool over = term.ended || term.failed;
  Json summary{{"token", json["token"]}, {"id", json["id"]}, {"host", json["host"]}, {"state", "unclean"}};
  if (over) summary["state"] = term.ended ? "ended" : "failed";
  if (term.wants_fence) summary["wants_fence"] = true;
  put(summary, "reason", term.reason);
  put_time(summary, over ? "finished_ms" : "started_ms", modified);
  for (const char* key : {"started_ms", "finished_ms"}) put_time(summary, key, time_at(details, key));
  return summary;
}

// The summaries of the latest term and of those before it.
Json all_terms(const Json& json, ServerTime modified) {
  Json all = Json::array();
  if (const auto latest = latest_term(json)) all.push_back(summary_of(*latest, json, modified));
  if (!present(json, "earlier") || !json["earlier"].is_array()) return all;
  for (const Json& summary : json["earlier"]) {
    if (all.size() < kept_terms) all.push_back(summary);
  }
  return all;
}

}  // namespace

Result<TermRecord> read_term(std::string_view data) {
  if (const auto term = latest_term(parse(data))) return *term;
  return why_unreadable(data);
}

std::string write_term(const TermRecord& term, std::string_view previous, ServerTime modified) {
  Json json = parse(previous);
  Json details{
      {"token", std::to_string(term.token)}, {"failed", term.failed}, {"wants_fence", term.wants_fence}};
  if (const auto last = latest_term(json); last && last->token == term.token) {
    const Json summary = summary_of(*last, json, modified);
    for (const char* key : {"started_ms", "finished_ms"}) put_time(details, key, time_at(summary, key));
  } else if (last) {
    Json earlier = all_terms(json, modified);
    if (earlier.size() == kept_terms) earlier.erase(kept_terms - 1);
    json["earlier"] = std::move(earlier);
  }
  put(details, "machine", term.machine);
  put(details, "pid", term.pid);
  put(details, "pid_space", term.pid_space);
  put(details, "reason", term.reason);
  json["token"] = details["token"];
  json["ticket"] = term.ticket;
  json["id"] = encode_name(term.id);
  json["host"] = encode_name(term.host);
  json["ended"] = term.ended;
  json["details"] = std::move(details);
  return dump(std::move(json));
}

std::vector<PastTerm> read_terms(std::string_view data, ServerTime modified) {
  std::vector<PastTerm> terms;
  for (const Json& each : all_terms(parse(data), modified)) {
    const auto token = token_at(each, "token");
    if (!token) continue;
    terms.push_back({*token, decode_name(text_at(each, "id").value_or("")),
                     decode_name(text_at(each, "host").value_or("")),
                     text_at(each, "state").value_or("unclean"), is_true(each, "wants_fence"),
                     text_at(each, "reason"), time_at(each, "started_ms"), time_at(each, "finished_ms")});
  }
  return terms;
}

}  // namespace zklock::core
