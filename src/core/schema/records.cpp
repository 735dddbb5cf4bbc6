#include "core/schema/records.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "core/schema/json.h"
#include "core/schema/layout.h"

namespace zklock::core {
namespace {

using namespace stored;

// In the order of HoldState.
constexpr std::array<std::string_view, 5> state_names{"waiting", "running", "acquired", "failed", "step"};
// In the order of Phase.
constexpr std::array<std::string_view, 4> phase_names{"standing", "elected", "ready", "stopping"};

// The fields of a ticket that are stored just as they are.
constexpr auto ticket_texts = std::to_array<std::pair<const char*, std::optional<std::string> TicketInfo::*>>(
    {{"id", &TicketInfo::id},
     {"host", &TicketInfo::host},
     {"pid_space", &TicketInfo::pid_space},
     {"machine", &TicketInfo::machine},
     {"user", &TicketInfo::user},
     {"program", &TicketInfo::program},
     {"note", &TicketInfo::note},
     {"zklock_version", &TicketInfo::zklock_version},
     {"reason", &TicketInfo::reason}});

std::optional<std::string> path_at(const Json& json, const char* key) {
  const auto text = text_at(json, key);
  const auto path = parse_path(text.value_or(""));
  return path ? text : std::nullopt;
}

// None if any of it is not understood, so that such a ticket is never taken for expired.
std::optional<Durability> read_durability(const Json& json) {
  const auto* state = std::ranges::find(state_names, text_at(json, "state").value_or(""));
  std::optional<Duration> persist = forever;
  if (present(json, "persist_ms")) persist = duration_at(json, "persist_ms");
  const auto companion = path_at(json, "companion");
  if (state == state_names.end() || !persist || !companion) return std::nullopt;
  Durability durable{static_cast<HoldState>(state - state_names.begin()), *persist, *companion};
  if (const auto owner = text_at(json, "owner")) durable.owner = decode_name(*owner);
  durable.slot = path_at(json, "slot");
  durable.receipt = path_at(json, "receipt");
  return durable;
}

void write_durability(const Durability& durable, Json& json) {
  json["state"] = state_name(durable.state);
  json["persist_ms"] = std::chrono::ceil<milliseconds>(durable.persist).count();
  if (durable.persist == forever) json.erase("persist_ms");
  json["companion"] = durable.companion;
  if (durable.owner) json["owner"] = encode_name(*durable.owner);
  put(json, "slot", durable.slot);
  put(json, "receipt", durable.receipt);
}

// None if it is not understood. The ticket is then like that of any other caller.
std::optional<Candidacy> read_candidacy(const Json& json) {
  const auto* phase = std::ranges::find(phase_names, text_at(json, "phase").value_or(""));
  const auto priority =
      parse_number(text_at(json, "priority").value_or(""), -highest_priority, highest_priority);
  if (phase == phase_names.end() || !priority) return std::nullopt;
  return Candidacy{static_cast<int>(*priority), static_cast<Phase>(phase - phase_names.begin()),
                   is_true(json, "chosen")};
}

void write_candidacy(const Candidacy& candidate, Json& json) {
  json["priority"] = std::to_string(candidate.priority);
  json["phase"] = phase_names.at(static_cast<std::size_t>(candidate.phase));
  json["chosen"] = candidate.chosen;
}

}  // namespace

TicketInfo read_ticket(std::string_view data) {
  const Json json = parse(data);
  const auto version = number_at(json, "version", INT64_MAX);
  TicketInfo info;
  if (!version) {
    if (!data.empty()) info.id = data.substr(0, longest_name);
    return info;
  }
  info.is_record = true;
  for (const auto& [key, field] : ticket_texts) info.*field = text_at(json, key);
  info.pid = number_at(json, "pid", INT32_MAX);
  info.fences = is_true(json, "fences");
  info.detached = is_true(json, "detached");
  info.keeps_record = is_true(json, "keeps_record");
  info.session_timeout = duration_at(json, "session_timeout_ms");
  info.first_token = token_at(json, "first_token");
  info.order = token_at(json, "order");
  info.waited = duration_at(json, "waited_ms");
  if (const auto stop = text_at(json, "stop")) {
    info.stop = {*stop == "release" ? StopKind::release : StopKind::evict,
                 text_at(json, "stop_by").value_or(""), text_at(json, "stop_note")};
  }
  info.writable = *version == record_version;
  if (info.writable && present(json, "durable")) info.durable = read_durability(json["durable"]);
  if (info.writable && present(json, "candidate")) info.candidate = read_candidacy(json["candidate"]);
  return info;
}

std::string write_ticket(const TicketInfo& info, std::string_view previous) {
  Json json = parse(previous);
  for (const auto& [key, field] : ticket_texts) put(json, key, info.*field);
  put(json, "pid", info.pid);
  if (info.fences) json["fences"] = true;
  if (info.detached) json["detached"] = true;
  if (info.keeps_record) json["keeps_record"] = true;
  if (info.session_timeout) json["session_timeout_ms"] = info.session_timeout->count();
  if (info.first_token) json["first_token"] = std::to_string(*info.first_token);
  if (info.order) json["order"] = std::to_string(*info.order);
  if (info.waited) json["waited_ms"] = info.waited->count();
  if (info.stop) {
    json["stop"] = info.stop->kind == StopKind::release ? "release" : "evict";
    json["stop_by"] = info.stop->by;
    put(json, "stop_note", info.stop->note);
  }
  if (info.durable) write_durability(*info.durable, json["durable"]);
  if (info.candidate) write_candidacy(*info.candidate, json["candidate"]);
  return dump(std::move(json));
}

std::string write_slot(std::string_view ticket_node) { return dump({{"ticket", ticket_node}}); }
std::string read_slot(std::string_view data) { return text_at(parse(data), "ticket").value_or(""); }
std::string write_receipt() { return dump(Json::object()); }

std::string write_order(std::int64_t order, std::string_view previous) {
  Json json = parse(previous);
  json["order"] = std::to_string(order);
  return dump(std::move(json));
}

Result<std::int64_t> read_order(std::string_view data) {
  const Json json = parse(data);
  const auto order = token_at(json, "order");
  if (!order || !is_current(json)) return why_unreadable(data);
  return *order;
}

std::string describe(const StopRequest& request) {
  const std::string why = request.note ? " (" + *request.note + ')' : "";
  return printable((request.kind == StopKind::release ? "released by " : "evicted by ") + request.by + why);
}

std::optional<Eviction> read_eviction(std::string_view data, ServerTime created) {
  const Json json = parse(data);
  const auto token = token_at(json, "token");
  if (!token) return std::nullopt;
  const StopRequest request{StopKind::evict, text_at(json, "by").value_or(""), text_at(json, "note")};
  return Eviction{*token,  text_at(json, "id"),     text_at(json, "host"),
                  request, is_true(json, "forced"), created};
}

std::string write_eviction(const Eviction& eviction) {
  Json json{
      {"token", std::to_string(eviction.token)}, {"by", eviction.request.by}, {"forced", eviction.forced}};
  put(json, "id", eviction.id);
  put(json, "host", eviction.host);
  put(json, "note", eviction.request.note);
  return dump(std::move(json));
}

std::optional<Home> read_home(std::string_view data) {
  const Json json = parse(data);
  const auto chroot = text_at(json, "chroot");
  const auto root = text_at(json, "root");
  const auto name = text_at(json, "name");
  if (!chroot || !root || !name || !is_current(json)) return std::nullopt;
  return Home{*chroot, *root, *name};
}

std::string write_home(const Home& home) {
  return dump({{"chroot", home.chroot}, {"root", home.root}, {"name", home.name}});
}

bool is_newer(std::string_view data) { return number_at(parse(data), "version", INT64_MAX) > record_version; }

Problem why_unreadable(std::string_view data) {
  return {is_newer(data) ? "is from a newer zklock; upgrade this host"
                         : "is damaged; mend it, or drop it with zklock forget"};
}

std::string_view state_name(HoldState state) { return state_names.at(static_cast<std::size_t>(state)); }

}  // namespace zklock::core
