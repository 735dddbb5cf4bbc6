// From the command line to Settings. The only user of CLI11, which is slow to compile.
#include <fmt/format.h>
#include "cli/settings/settings.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <functional>

#include "base/slips.h"
#include "base/text.h"
#include "base/values.h"
#include "core/session/servers.h"

namespace zklock::cli {
namespace {

using Words = std::vector<std::string>;

// Called for each option as it is read, with its value.
using Reader = std::function<void(const Option&, const std::string&)>;

// A false yes costs only time.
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
    // Adding them all is measured at a tenth of an uncontended run.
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
    throw Refusal("cannot read the options: {}; see zklock --help", printable(error.what()));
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
  throw Refusal("cannot use {} without a value{}", spelling, advice);
}

// CLI11 reads "-nonblock" as the lock "onblock".
void refuse_single_dashes(const Words& words) {
  for (auto word = words.begin(); *word != "--"; ++word) {
    const std::string spelling = word->substr(0, word->find('='));
    const Option* before =
        word != words.begin() && word[-1].starts_with('-') ? find_option(word[-1]) : nullptr;
    if (before != nullptr && !before->value.empty()) continue;
    if (spelling.size() > 2 && spelling[0] == '-' && find_option('-' + spelling) != nullptr)
      throw Refusal("cannot use {0}: a long option has two dashes; write -{0}", spelling);
  }
}

// The word is the argument that the value came in. Only what follows "--name=" is taken whatever it is.
void vet_value(const Option& option, const std::string& word, const std::string& value) {
  if (word != value && word.starts_with("--")) return;
  if (word != value && value.starts_with('=')) {
    throw Refusal(
        "cannot use {0}=: a short option takes no equals sign; write {0} {1}, or --{2}=={1} if the sign is a "
        "part of it",
        split(option.aliases, ',').front(), option.value, option.key);
  }
  std::optional<std::string> odd;
  if (option.key == "name" || option.key == "once") odd = odd_edge(value);
  if (option.key == "slots") odd = value.starts_with('[') ? "brackets around it" : odd_edge(trim(value));
  if (odd) {
    throw Refusal("cannot use {0} for --{1}: it has {2}; remove that, or if it is meant, write --{1}={3}",
                  quote(value), option.key, *odd, option.value);
  }
}

void take_option(Settings& settings, const Option& option, const std::string& value) {
  Setting setting{value, Source::flag, fmt::format("--{}", option.key)};
  std::string_view key = option.key;
  if (key == "no-tls") {
    key = "tls";
    setting.text = "no";
  }
  if (key == "name") settings.names.push_back(value);
  const Setting& first = settings.values.try_emplace(key, setting).first->second;
  if (first.origin != setting.origin)
    throw Refusal("cannot use {} with {}: choose one", first.origin, setting.origin);
  if (first.text != setting.text && key != "name")
    throw Refusal("cannot use --{} twice, with different values; give it once", key);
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

[[noreturn]] void refuse_extra(const std::string& extra, const CommandInfo& command,
                               const Settings& settings) {
  // What follows an equals sign could be a secret too.
  std::string word = without_secrets(extra);
  word = word.substr(0, word.find('='));
  const std::string help = help_for(command);
  if (word.starts_with('-')) {
    throw Refusal("cannot use {}: unknown option; see {}", quote(word), help);
  }
  if (command.command == run && settings.values.size() == settings.values.count("help") && !settings.words) {
    throw Refusal("cannot use {}: unknown command; there are {}", quote(word), commands_named(~0U));
  }
  if (command.command == run && !settings.names.empty() && !settings.words && !settings.has("command")) {
    throw Refusal(
        "cannot run {} without -- before it: write zklock -n NAME -- COMMAND. Unlike flock's, -n names the "
        "lock, and zklock waits for it; to give up at once instead, add --nonblock",
        quote(word));
  }
  throw Refusal("cannot use {}: expected zklock {}{}{}; see {}", quote(word), command.word,
                command.word.empty() ? "" : " ", command.synopsis, help);
}

}  // namespace

Settings parse_command_line(Words arguments) {
  Settings settings;
  // So that there always is a mark, and an option at the very end finds it in place of a value.
  arguments.emplace_back("--");
  refuse_single_dashes(arguments);
  Words pending(arguments.rbegin(), arguments.rend());
  Words rest = read_options(pending, [&](const Option& option, const std::string& value) {
    const auto last_read = arguments.end() - static_cast<std::ptrdiff_t>(pending.size()) - 1;
    if (!option.value.empty() && *last_read == value) vet_separate_value(option, *(last_read - 1), value);
    if (!option.value.empty()) vet_value(option, *last_read, value);
    take_option(settings, option, value);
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
    throw Refusal("cannot use '--{}': it is only for {}; see {}", key, commands_named(owners),
                  help_for(command));
  }
  if (settings.words && (command.command & (run | leader)) == 0) {
    throw Refusal("cannot run a command with zklock {}; remove -- and what follows", command.word);
  }
  return settings;
}

}  // namespace zklock::cli
