// What the readers and writers of stored JSON share. A field of the wrong type or range reads as none.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/values.h"
#include "core/schema/ticket.h"

namespace zklock::core::stored {

using Json = nlohmann::json;
using std::chrono::milliseconds;

inline constexpr std::int64_t record_version = 1;

// An empty object for anything but an object.
Json parse(std::string_view data);
// Adds the version.
std::string dump(Json json);

// Whether it is of the version that this release reads and writes.
bool is_current(const Json& json);
bool present(const Json& json, const char* key);
bool is_true(const Json& json, const char* key);
std::optional<std::string> text_at(const Json& json, const char* key);
std::optional<std::int64_t> number_at(const Json& json, const char* key, std::int64_t most);
std::optional<milliseconds> duration_at(const Json& json, const char* key);
// Tokens and orders are strings, since many readers of JSON round numbers past 2^53.
std::optional<Token> token_at(const Json& json, const char* key);
std::optional<ServerTime> time_at(const Json& json, const char* key,
                                  std::optional<ServerTime> if_absent = {});

void put_time(Json& json, const char* key, const std::optional<ServerTime>& time);
template <typename T>
void put(Json& json, const char* key, const std::optional<T>& value) {
  if (value) json[key] = *value;
}

}  // namespace zklock::core::stored
