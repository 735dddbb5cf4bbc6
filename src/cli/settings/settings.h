// The options in force, each with where it came from. A value that is no good is thrown as a Refusal that
// names its origin: bad usage for a flag, bad configuration for a variable or a file.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "cli/options.h"
#include "core/machine/step.h"

namespace zklock::cli {

class Refusal : public std::runtime_error {
 public:
  template <typename... Args>
  Refusal(core::Ending ending, fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)), ending_(ending) {}
  template <typename... Args>
  explicit Refusal(fmt::format_string<Args...> text, Args&&... args)
      : Refusal(core::Ending::misuse, text, std::forward<Args>(args)...) {}
  core::Outcome outcome() const { return {ending_, what()}; }

 private:
  core::Ending ending_;
};

// For a message: without the password of user:password@host, and the values in ;key=value or ?key=value.
std::string without_secrets(std::string text);

// Weakest first.
enum class Source { fallback, system_file, file, environment, flag };

struct Setting {
  std::string text;
  Source source = Source::fallback;
  std::string origin = "the default";  // else "--root", "ZKLOCK_ROOT" or "root at /etc/zklock.conf:3"

  [[noreturn]] void refuse(std::string_view reason) const;
  // For a text that must not be shown.
  [[noreturn]] void refuse_unseen(std::string_view reason) const;

  template <typename T>
  T accept(const Result<T>& result) const {
    if (!result) refuse(result.problem().reason);
    return *result;
  }
};

struct Settings {
  Command command = run;
  std::vector<std::string> names;
  std::optional<std::vector<std::string>> words;  // those after "--"
  std::map<std::string_view, Setting> values;

  // Kept only if no stronger source has set it.
  void offer(std::string_view key, const Setting& setting);

  const Setting* find(std::string_view key) const;
  bool has(std::string_view key) const { return find(key) != nullptr; }
  bool has_flag(std::string_view key) const { return has(key) && find(key)->source == Source::flag; }
  Setting get(std::string_view key, std::string_view fallback) const;
  // An empty variable or key switches off what a weaker source set. An empty flag is refused as a slip.
  Setting if_given(std::string_view key) const;

  std::optional<std::string> text(std::string_view key, std::size_t longest) const;
  std::optional<Duration> duration(std::string_view key) const;
  std::optional<Duration> positive_duration(std::string_view key) const;
  std::optional<std::int64_t> number(std::string_view key, std::int64_t least, std::int64_t most) const;
  // The index of the word given, or 0.
  std::size_t choice(std::string_view key, const std::vector<std::string_view>& choices) const;

  // Checked, and without repeats.
  std::vector<std::string> lock_names() const;
  std::string only_name() const;
  std::optional<std::string> owner() const;
  // An empty one counts as none.
  std::optional<std::string> note() const;
  core::Level verbosity() const;
};

// The arguments are those after the program's name. Those after "--" are the command, untouched.
Settings parse_command_line(std::vector<std::string> arguments);
void refuse_conflicts(const Settings& settings);

}  // namespace zklock::cli
