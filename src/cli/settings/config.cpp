#include "cli/settings/config.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <system_error>

#include "base/text.h"
#include "cli/settings/config_line.h"
#include "os/host.h"

namespace zklock::cli {
namespace {

constexpr std::size_t longest_file = 65536;

// Even a dangling link counts, as somebody meant it to be read.
bool is_there(const std::string& path) {
  struct stat entry {};
  return lstat(path.c_str(), &entry) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

std::optional<std::string> user_file() {
  const std::string base = os::variable("XDG_CONFIG_HOME").value_or("");
  if (base.starts_with('/')) return base + "/zklock/config";
  // After su or setpriv, HOME may be another user's.
  const std::string home = os::variable("HOME").value_or("");
  if (access(home.c_str(), X_OK) != 0) return std::nullopt;
  return home + "/.config/zklock/config";
}

Result<const Option*> option_for(std::string_view key) {
  if (key == "auth") return Problem{"a password has no place in this file; name its own with auth-file"};
  if (key == "no-tls") return Problem{"no-tls is a flag; write tls = no"};
  const Option* option = find_option(key);
  if (option == nullptr) return Problem{fmt::format("unknown key {}; man zklock lists the keys", quote(key))};
  if (option->reach == Reach::flag) {
    return Problem{fmt::format("{} is for one call, not for all; give it on the command line", option->key)};
  }
  return option;
}

// A file's relative paths start from the file, wherever zklock is run.
std::string anchored(const Option& option, const std::string& value, const std::string& file) {
  if (!names_file(option, value) || value.starts_with('/')) return value;
  if (const auto home = os::variable("HOME"); home && value.starts_with("~/")) return *home + value.substr(1);
  return file.substr(0, file.rfind('/') + 1) + value;
}

void add_file(Settings& settings, const std::string& path, Source source) {
  std::map<std::string_view, std::string> seen;
  int number = 0;
  for (const auto& line : lines_of(read_text_file(path, "config file"))) {
    const std::string where = fmt::format("{}:{}", printable(path), ++number);
    const auto refuse = [&](const std::string& reason) {
      throw Refusal(core::Ending::misconfigured, "cannot use {}: {}", where, reason);
    };
    const auto assignment = parse_config_line(line);
    if (!assignment) refuse(assignment.problem().reason);
    if (assignment->key.empty()) continue;
    const auto option = option_for(assignment->key);
    if (!option) refuse(option.problem().reason);
    const std::string_view key = (*option)->key;
    if (seen.try_emplace(key, assignment->value).first->second != assignment->value) {
      refuse(fmt::format("{} is set a second time, to another value; keep one", key));
    }
    settings.offer(
        key, {anchored(**option, assignment->value, path), source, fmt::format("{} at {}", key, where)});
  }
}

}  // namespace

std::string variable_for(std::string_view key) {
  std::string name = "ZKLOCK_";
  for (const char c : key) name += c == '-' ? '_' : static_cast<char>(c - 'a' + 'A');
  return name;
}

std::string read_text_file(const std::string& path, std::string_view what) {
  std::string reason;
  try {
    std::string text = os::read_file(path, longest_file);
    if (text.find('\0') == std::string::npos) return text;
    reason = "it is not plain text; save it as UTF-8";
  } catch (const std::system_error& error) {
    reason = error.code().message();
  }
  throw Refusal(core::Ending::misconfigured, "cannot read the {} {}: {}", what, quote(without_secrets(path)),
                reason);
}

void add_environment_and_files(Settings& settings) {
  for (const Option& option : options()) {
    if (option.reach != Reach::file_and_environment && option.key != "config") continue;
    const std::string name = variable_for(option.key);
    if (const auto value = os::variable(name)) {
      settings.offer(option.key, {std::string(trim(*value)), Source::environment, name});
    }
  }
  if (const std::string secret(trim(os::variable("ZKLOCK_AUTH").value_or(""))); !secret.empty())
    settings.offer("auth", {secret, Source::environment, "ZKLOCK_AUTH"});
  if (const auto path = settings.text("config", PATH_MAX)) return add_file(settings, *path, Source::file);
  if (const auto path = user_file(); path && is_there(*path)) add_file(settings, *path, Source::file);
  if (const std::string path = "/etc/zklock.conf"; is_there(path))
    add_file(settings, path, Source::system_file);
}

}  // namespace zklock::cli
