#include "cli/settings/parse.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <functional>
#include <sstream>

#include "base/text.h"
#include "base/values.h"
#include "core/session/servers.h"

namespace zklock::cli {
namespace {

using Words = std::vector<std::string>;

// Called for each option as it is read, with its value.
using Reader = std::function<void(const Option&, const std::string&)>;

// It errs towards yes.
bool is_mentioned(const Option& option, const Words& words) {
  const auto has_word_with = [&](std::string_view name) {
    return std::ranges::any_of(words, [&](const std::string& word) {
      return word.starts_with('-') && word.find(name) != std::string::npos;
    });
  };
  return has_word_with(option.key) ||
         std::ranges::any_of(split(option.aliases, ','), [&](const std::string& alias) {
           return !alias.empty() && has_word_with(alias.substr(alias.find_first_not_of('-')));
         });
}

// Every command's options are known, so that a word means the same wherever the command's own word stands.
// Takes the words from the back of `pending`, and returns those that are no option or value.
Words read_options(Words& pending, const Reader& reader) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  for (const Option& option : options()) {
    // Adding them all would take a tenth of an uncontended run.
    if (!is_mentioned(option, pending)) continue;
    const auto read = [&](const CLI::results_t& values) {
      reader(option, values.back());
      return true;
    };
    CLI::Option* added = app.add_option(fmt::format("{}--{}", option.aliases, option.key), read);
    if (option.value.empty()) added->expected(0)->disable_flag_override();
    added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)->trigger_on_parse();
  }
  try {
    app.parse(pending);
  } catch (const CLI::ParseError& error) {
    throw Refusal("cannot read the options: " + printable(error.what()) + "; see zklock --help");
  }
  return app.remaining();
}

// Any word that starts with "-n" or "-w" could be read as that option with a value attached. "-w5" is meant
// so, and "-wip" is not.
bool fits(const Option& option, const std::string& value) {
  if (option.value == "D") return static_cast<bool>(parse_duration(value));
  if (option.value == "N") return static_cast<bool>(parse_number(value, 0, INT32_MAX));
  return option.value == "LIST" && value.find_first_of(":,.") != std::string::npos &&
         core::parse_servers(value);
}

bool reads_as_options(const std::string& word) {
  if (!word.starts_with('-')) return false;
  Words pending{"--", word};
  bool plausible = true;
  try {
    const Words rest = read_options(pending, [&](const Option& option, const std::string& value) {
      plausible &= word.starts_with("--") || option.value.empty() || value == "--" || fits(option, value);
    });
    return plausible && (rest.empty() || rest.front() == "--");
  } catch (const Refusal&) {
    return false;
  }
}

// CLI11 takes whatever follows an option for its value, so an empty shell variable would turn
// "-n $JOB --nonblock" into a wait for a lock named --nonblock.
void vet_separate_value(const Option& option, const std::string& spelling, const std::string& value) {
  if (!spelling.ends_with('=') && !reads_as_options(value)) return;
  std::string advice;
  if (option.key == "name" && !spelling.starts_with("--")) {
    advice = "; it names the lock, and flock's -n is --nonblock here";
  } else if (value != "--" && !spelling.ends_with('=')) {
    advice = fmt::format("; for one that looks like an option, write --{}=VALUE", option.key);
  }
  throw Refusal(fmt::format("cannot use {} without a value{}", spelling, advice));
}

// Removes the command's word from the front, and any "help" before it.
const CommandInfo& take_command(Words& rest, Settings& settings) {
  if (!rest.empty() && rest.front() == "help" && settings.names.empty()) {
    settings.offer("help", {"", Source::flag, "help"});
    rest.erase(rest.begin());
  }
  const auto others = commands().subspan(1);
  const auto found =
      rest.empty() ? others.end() : std::ranges::find(others, rest.front(), &CommandInfo::word);
  if (found == others.end()) return commands().front();
  rest.erase(rest.begin());
  return *found;
}

std::string commands_named(unsigned which) {
  std::string text;
  for (const CommandInfo& info : commands()) {
    if ((which & info.command) == 0) continue;
    text.append(text.empty() ? "zklock " : ", ").append(info.word.empty() ? "-n NAME -- COMMAND" : info.word);
  }
  return text;
}

std::string help_for(const CommandInfo& command) {
  return fmt::format("zklock{}{} --help", command.word.empty() ? "" : " ", command.word);
}

[[noreturn]] void refuse_extra(const std::string& word, const CommandInfo& command,
                               const Settings& settings) {
  const std::string help = help_for(command);
  if (word.starts_with('-')) {
    // What follows an equals sign could be a secret.
    throw Refusal(
        fmt::format("cannot use {}: unknown option; see {}", quote(word.substr(0, word.find('='))), help));
  }
  if (command.command == run && settings.values.size() == settings.values.count("help") && !settings.words) {
    throw Refusal(
        fmt::format("cannot use {}: unknown command; there are {}", quote(word), commands_named(~0U)));
  }
  if (command.command == run && !settings.names.empty() && !settings.words && !settings.has("command")) {
    throw Refusal(
        fmt::format("cannot run {} without -- before it: write zklock -n NAME -- COMMAND. Unlike flock's, -n "
                    "names the lock, "
                    "and zklock waits for it; to give up at once instead, add --nonblock",
                    quote(word)));
  }
  throw Refusal(fmt::format("cannot use {}: expected zklock {}{}{}; see {}", quote(word), command.word,
                            command.word.empty() ? "" : " ", command.synopsis, help));
}

}  // namespace

Settings parse_command_line(Words arguments) {
  Settings settings;
  // So that there always is a mark, and an option at the very end finds it in place of a value.
  arguments.emplace_back("--");
  Words pending(arguments.rbegin(), arguments.rend());
  Words rest = read_options(pending, [&](const Option& option, const std::string& value) {
    const auto last_read = arguments.end() - static_cast<std::ptrdiff_t>(pending.size()) - 1;
    if (!option.value.empty() && *last_read == value) vet_separate_value(option, *(last_read - 1), value);
    if (option.key == "name") settings.names.push_back(value);
    settings.values[option.key] = {value, Source::flag, fmt::format("--{}", option.key)};
  });
  const auto mark = std::ranges::find(rest, "--");
  if (mark + 1 != rest.end()) settings.words.emplace(mark + 1, rest.end() - 1);
  rest.erase(mark, rest.end());

  const CommandInfo& command = take_command(rest, settings);
  settings.command = command.command;
  if (!rest.empty()) refuse_extra(rest.front(), command, settings);
  for (const auto& [key, setting] : settings.values) {
    const unsigned owners = find_option(key)->commands;
    if ((owners & command.command) != 0) continue;
    throw Refusal(fmt::format("cannot use '--{}': it is only for {}; see {}", key, commands_named(owners),
                              help_for(command)));
  }
  if (settings.words && (command.command & (run | leader)) == 0) {
    throw Refusal(
        fmt::format("cannot run a command with zklock {}; remove -- and what follows", command.word));
  }
  return settings;
}

Result<Assignment> parse_config_line(std::string_view line) {
  line = trim(line);
  if (line.empty() || line.starts_with('#') || line.starts_with(';')) return Assignment{};
  if (line.starts_with('[')) return Problem{"the file has no sections; remove this line"};
  // The reader would silently cut the value there.
  if (const auto mark = line.find('#');
      mark != std::string_view::npos && !trim(line.substr(mark - 1, 1)).empty()) {
    return Problem{
        "it has a # inside a word; a comment needs a space before it, and a value cannot have one"};
  }
  // With no arrays, so that [::1]:2181 and a,b stay whole.
  CLI::ConfigBase reader;
  reader.arrayBounds('\n', '\n')->arrayDelimiter('\n')->parentSeparator('\n');
  std::istringstream input{std::string(line)};
  const auto items = reader.from_config(input);
  if (items.size() != 1 || items[0].name.empty() || items[0].inputs.size() != 1 ||
      (line.find('=') == std::string_view::npos && lower(items[0].name) != "tls")) {
    return Problem{"it is not of the form key = value"};
  }
  return Assignment{items[0].name, items[0].inputs[0]};
}

}  // namespace zklock::cli
