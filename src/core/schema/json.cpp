#include "core/schema/json.h"

namespace zklock::core::stored {
namespace {

// The library copies and prints by recursion, so a deep document would overflow the stack.
bool nests_too_deep(std::string_view data) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < data.size() && depth <= 32; ++i) {
    const char c = data[i];
    if (c == '\\') ++i;
    if (c == '"') in_string = !in_string;
    if (!in_string && (c == '[' || c == '{')) ++depth;
    if (!in_string && (c == ']' || c == '}')) --depth;
  }
  return depth > 32;
}

}  // namespace

Json parse(std::string_view data) {
  if (data.empty() || nests_too_deep(data)) return Json::object();
  Json json = Json::parse(data, nullptr, false);
  return json.is_object() ? json : Json::object();
}

std::string dump(Json json) {
  json["version"] = record_version;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<std::string> text_at(const Json& json, const char* key) {
  const auto field = json.find(key);
  if (field == json.end() || !field->is_string()) return std::nullopt;
  return field->get<std::string>();
}

std::optional<std::int64_t> number_at(const Json& json, const char* key, std::int64_t most) {
  const auto field = json.find(key);
  if (field == json.end() || !field->is_number_integer()) return std::nullopt;
  // That goes for a negative one too.
  if (field->get<std::uint64_t>() > static_cast<std::uint64_t>(most)) return std::nullopt;
  return field->get<std::int64_t>();
}

std::optional<Token> token_at(const Json& json, const char* key) {
  const auto token = parse_number(text_at(json, key).value_or(""), 0, INT64_MAX);
  return token ? std::optional(*token) : std::nullopt;
}

bool is_current(const Json& json) { return number_at(json, "version", INT64_MAX) == record_version; }
bool present(const Json& json, const char* key) { return json.contains(key) && !json[key].is_null(); }
bool is_true(const Json& json, const char* key) { return json.contains(key) && json[key] == true; }

std::optional<milliseconds> duration_at(const Json& json, const char* key) {
  const auto count = number_at(json, key, longest_duration / milliseconds(1));
  return count ? std::optional(milliseconds(*count)) : std::nullopt;
}

std::optional<ServerTime> time_at(const Json& json, const char* key, std::optional<ServerTime> if_absent) {
  constexpr std::int64_t last_millisecond = 253'402'300'799'999;  // of the year 9999
  if (!present(json, key)) return if_absent;
  const auto count = number_at(json, key, last_millisecond);
  return count ? std::optional(ServerTime(milliseconds(*count))) : std::nullopt;
}

void put_time(Json& json, const char* key, const std::optional<ServerTime>& time) {
  if (time) json[key] = time->time_since_epoch().count();
}

}  // namespace zklock::core::stored
