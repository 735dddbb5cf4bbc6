#include "cli/parse.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <sstream>

#include "core/text.h"

namespace zklock::cli {
namespace {

using Words = std::vector<std::string>;

bool takes_value(std::string_view word) {
  const Option* option = word.starts_with('-') ? find_option(word) : nullptr;
  return option != nullptr && !option->value.empty();
}

// The command's word may stand anywhere among the options.
const CommandInfo& take_command(Words& words) {
  auto word = words.begin();
  while (word != words.end() && word->starts_with('-'))
    word += takes_value(*word) && word + 1 != words.end() ? 2 : 1;
  if (word == words.end() || word->empty()) return commands().front();
  const auto found = std::ranges::find(commands(), *word, &CommandInfo::word);
  if (found == commands().end()) return commands().front();
  words.erase(word);
  return *found;
}

// CLI11 takes whatever follows an option for its value, so an empty shell variable would turn
// "-n $JOB --nonblock" into a wait for a lock named --nonblock.
void require_values(const Words& words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool empty_after_equals = word->ends_with('=') && takes_value(word->substr(0, word->size() - 1));
    if (!empty_after_equals && !takes_value(*word)) continue;
    const auto value = word + 1;
    if (empty_after_equals || value == words.end() ||
        (value->starts_with('-') && find_option(*value) != nullptr)) {
      throw Refusal(
          fmt::format("cannot use {} without a value{}", *word,
                      *word == "-n" ? "; it names the lock, and flock's -n is --nonblock here" : ""));
    }
    word = value;
  }
}

// Declaring an option to CLI11 is a measurable part of a run, so those that no word could mean are left out.
bool may_be_used(const Option& option, const Words& words) {
  const bool has_letter = option.aliases.size() > 1 && option.aliases[1] != '-';
  return std::ranges::any_of(words, [&](std::string_view word) {
    if (word.starts_with("--")) return find_option(word.substr(0, word.find('='))) == &option;
    return word.starts_with('-') && has_letter && word.find(option.aliases[1]) != std::string_view::npos;
  });
}

std::string commands_named(unsigned which) {
  std::string text;
  for (const CommandInfo& info : commands()) {
    if ((which & info.command) == 0) continue;
    text.append(text.empty() ? "zklock " : ", ").append(info.word.empty() ? "-n NAME -- COMMAND" : info.word);
  }
  return text;
}

[[noreturn]] void refuse_extra(const std::string& word, const CommandInfo& command,
                               const Settings& settings) {
  const std::string help = fmt::format("zklock{}{} --help", command.word.empty() ? "" : " ", command.word);
  if (word.starts_with('-')) {
    // What follows an equals sign could be a secret.
    const std::string name = word.substr(0, word.find('='));
    const Option* option = find_option(name);
    const std::string reason =
        option != nullptr ? "it is only for " + commands_named(option->commands) : "unknown option";
    throw Refusal(fmt::format("cannot use {}: {}; see {}", core::quote(name), reason, help));
  }
  if (command.command == run && settings.values.empty() && !settings.words) {
    throw Refusal(
        fmt::format("cannot use {}: unknown command; there are {}", core::quote(word), commands_named(~0U)));
  }
  if (command.command == run && !settings.names.empty() && !settings.words && !settings.has("command")) {
    throw Refusal(
        fmt::format("cannot run {} without -- before it: write zklock -n NAME -- COMMAND. Unlike flock's, -n "
                    "names the lock, "
                    "and zklock waits for it; to give up at once instead, add --nonblock",
                    core::quote(word)));
  }
  throw Refusal(fmt::format("cannot use {}: expected zklock {}{}{}; see {}", core::quote(word), command.word,
                            command.word.empty() ? "" : " ", command.synopsis, help));
}

}  // namespace

Settings parse_command_line(Words arguments) {
  Settings settings;
  if (const auto mark = std::ranges::find(arguments, "--"); mark != arguments.end()) {
    settings.words.emplace(mark + 1, arguments.end());
    arguments.erase(mark, arguments.end());
  }
  const CommandInfo& command = take_command(arguments);
  settings.command = command.command;
  require_values(arguments);

  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<std::pair<const Option*, const CLI::Option*>> declared;
  for (const Option& option : options()) {
    if ((option.commands & command.command) == 0 || !may_be_used(option, arguments)) continue;
    const std::string names = fmt::format("{}--{}", option.aliases, option.key);
    CLI::Option* added =
        option.value.empty() ? app.add_flag(names)->disable_flag_override() : app.add_option(names);
    declared.emplace_back(&option, added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll));
  }
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    throw Refusal("cannot read the options: " + core::printable(error.what()) + "; see zklock --help");
  }
  for (const auto& [option, parsed] : declared) {
    if (parsed->results().empty()) continue;
    if (option->key == "name") settings.names = parsed->results();
    settings.offer(option->key, {parsed->results().back(), Source::flag, fmt::format("--{}", option->key)});
  }
  if (const auto extras = app.remaining(); !extras.empty()) refuse_extra(extras.front(), command, settings);
  if (settings.words && (command.command & (run | leader)) == 0) {
    throw Refusal(
        fmt::format("cannot run a command with zklock {}; remove -- and what follows", command.word));
  }
  return settings;
}

core::Result<Assignment> parse_config_line(std::string_view line) {
  line = core::trim(line);
  if (line.empty() || line.starts_with('#') || line.starts_with(';')) return Assignment{};
  if (line.starts_with('[')) return core::Problem{"the file has no sections; remove this line"};
  // The reader would silently cut the value there.
  if (const auto mark = line.find('#');
      mark != std::string_view::npos && !core::trim(line.substr(mark - 1, 1)).empty()) {
    return core::Problem{
        "it has a # inside a word; a comment needs a space before it, and a value cannot have one"};
  }
  // With no arrays, so that [::1]:2181 and a,b stay whole.
  CLI::ConfigBase reader;
  reader.arrayBounds('\n', '\n')->arrayDelimiter('\n')->parentSeparator('\n');
  std::istringstream input{std::string(line)};
  const auto items = reader.from_config(input);
  if (items.size() != 1 || items[0].name.empty() || items[0].inputs.size() != 1 ||
      (line.find('=') == std::string_view::npos && core::lower(items[0].name) != "tls")) {
    return core::Problem{"it is not of the form key = value"};
  }
  return Assignment{items[0].name, items[0].inputs[0]};
}

}  // namespace zklock::cli
