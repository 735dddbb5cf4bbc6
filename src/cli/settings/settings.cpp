#include "cli/settings/settings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "base/values.h"
#include "core/schema/layout.h"
#include "core/schema/records.h"

namespace zklock::cli {
namespace {

constexpr std::size_t most_locks = 64;

core::Ending blame(Source source) {
  return source == Source::flag ? core::Ending::misuse : core::Ending::misconfigured;
}

}  // namespace

std::string without_secrets(std::string text) {
  const auto scheme = text.find("://");
  const auto colon = text.find(':', scheme == std::string::npos ? 0 : scheme + 1);
  const auto at = text.rfind('@');
  if (at != std::string::npos && colon < at) text.replace(colon + 1, at - colon - 1, "...");
  const auto equals = text.find('=', text.find_first_of(";?&,"));
  if (equals != std::string::npos) text.replace(equals + 1, std::string::npos, "...");
  return text;
}

void Setting::refuse(std::string_view reason) const {
  throw Refusal(blame(source), "cannot use {} for {}: {}", quote(without_secrets(text)), origin, reason);
}

void Setting::refuse_unseen(std::string_view reason) const {
  throw Refusal(blame(source), "cannot use {}: {}", origin, reason);
}

void Settings::offer(std::string_view key, const Setting& setting) {
  if (!has(key) || find(key)->source < setting.source) values[key] = setting;
}

const Setting* Settings::find(std::string_view key) const {
  const auto found = values.find(key);
  return found == values.end() ? nullptr : &found->second;
}

Setting Settings::get(std::string_view key, std::string_view fallback) const {
  return has(key) ? *find(key) : Setting{std::string(fallback)};
}

Setting Settings::if_given(std::string_view key) const {
  Setting setting = get(key, "");
  if (setting.source == Source::flag && setting.text.empty()) setting.refuse_unseen("it is empty");
  return setting;
}

std::optional<std::string> Settings::text(std::string_view key, std::size_t longest) const {
  const Setting* setting = find(key);
  if (setting == nullptr) return std::nullopt;
  if (trim(setting->text).empty()) setting->refuse_unseen("it is empty; give it a value or leave it out");
  if (setting->text.size() > longest) {
    setting->refuse_unseen(
        fmt::format("it has {} bytes; shorten it to {} or fewer", setting->text.size(), longest));
  }
  return setting->text;
}

std::optional<Duration> Settings::duration(std::string_view key) const {
  const Setting* setting = find(key);
  return setting != nullptr ? std::optional(setting->accept(parse_duration(setting->text))) : std::nullopt;
}

std::optional<Duration> Settings::positive_duration(std::string_view key) const {
  const auto value = duration(key);
  if (value == Duration::zero()) find(key)->refuse("it must be more than zero");
  return value;
}

std::optional<std::int64_t> Settings::number(std::string_view key, std::int64_t least,
                                             std::int64_t most) const {
  const Setting* setting = find(key);
  if (setting == nullptr) return std::nullopt;
  return setting->accept(parse_number(setting->text, least, most));
}

std::size_t Settings::choice(std::string_view key, const std::vector<std::string_view>& choices) const {
  const Setting setting = get(key, choices.front());
  const auto found = std::ranges::find(choices, lower(trim(setting.text)));
  if (found == choices.end()) setting.refuse(fmt::format("it must be one of {}", fmt::join(choices, ", ")));
  return static_cast<std::size_t>(found - choices.begin());
}

std::vector<std::string> Settings::lock_names() const {
  if (names.empty()) throw Refusal("cannot tell which lock is meant; name it with -n NAME");
  std::vector<std::string> unique;
  for (const auto& name : names) {
    Setting{name, Source::flag, "a lock name"}.accept(core::parse_name(name));
    if (std::ranges::count(unique, name) == 0) unique.push_back(name);
    if (unique.size() > most_locks) {
      throw Refusal("cannot take so many locks: one call takes at most {}", most_locks);
    }
  }
  return unique;
}

std::string Settings::only_name() const {
  const auto unique = lock_names();
  if (unique.size() > 1) throw Refusal("cannot use several locks with this command; give -n once");
  return unique.front();
}

std::optional<std::string> Settings::owner() const {
  const auto given = text("owner", core::longest_name);
  return given ? std::optional<std::string>(trim(*given)) : std::nullopt;
}

std::optional<std::string> Settings::note() const {
  return trim(get("note", "").text).empty() ? std::nullopt : text("note", core::longest_note);
}

core::Level Settings::verbosity() const {
  if (has("verbose")) return core::Level::detail;
  return has("quiet") ? core::Level::error : core::Level::warning;
}

}  // namespace zklock::cli
