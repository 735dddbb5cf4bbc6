// --help and --version
#include <fmt/format.h>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "supervise/printer.h"

namespace zklock::cli {
namespace {

std::string usage(const CommandInfo& info) {
  return fmt::format("zklock {}{}{}", info.word, info.word.empty() ? "" : " ", info.synopsis);
}

std::string option_line(const Option& option) {
  const auto aliases = split(option.aliases, ',');
  std::string names = aliases[0].size() == 2 ? aliases[0] + ", " : "    ";
  names += fmt::format("--{}", option.key);
  for (const auto& alias : aliases) {
    if (alias.size() > 2) names += ", " + alias;
  }
  return fmt::format("  {:<32} {}\n", fmt::format("{} {}", names, option.value), option.help);
}

}  // namespace

core::Outcome help_command(const Settings& settings) {
  if (!settings.has("help")) {
    supervise::print("zklock " ZKLOCK_VERSION "\n");
    return {};
  }
  const auto& info = *std::ranges::find(commands(), settings.command, &CommandInfo::command);
  std::string text = fmt::format("Usage: {}\n{}\n\nOptions:\n", usage(info), info.summary);
  for (const Option& option : options()) {
    if (option.key == "servers")
      text += "\nConnection (also ZKLOCK_SERVERS and so on, or in /etc/zklock.conf):\n";
    if (option.key == "verbose") text += '\n';
    if ((option.commands & settings.command) != 0) text += option_line(option);
  }
  if (settings.command == run) {
    text += "\nOther commands, each with its own --help:\n";
    for (const CommandInfo& other : commands().subspan(1))
      text += fmt::format("  {:<9} {}\n", other.word, other.summary);
    text +=
        "\nExit status: the command's; 64 bad usage, 69 ZooKeeper unreachable, 75 busy, 76 lock lost,\n"
        "77 denied, 78 bad configuration, 124 --max-time passed. See man zklock.\n";
  }
  supervise::print(text);
  return {};
}

}  // namespace zklock::cli
