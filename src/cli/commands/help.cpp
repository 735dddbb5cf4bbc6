// --help and --version
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "supervise/printer.h"

namespace zklock::cli {
namespace {

struct Heading {
  std::string_view first_option;
  std::string_view text;
  bool for_all = false;  // else a command with few options does without it
};

constexpr auto headings = std::to_array<Heading>({
    {"name", "Main options", true},
    {"command", "While it is held"},
    {"on-follow", "Following, and checking health"},
    {"conflict-exit-code", "Waiting"},
    {"exclusive", "Sharing a lock"},
    {"from", "Skipping runs that are not needed"},
    {"persist", "Holding through an outage, a reboot or a failure"},
    {"id", "Telling who holds, and how it went"},
    {"root", "Connecting (these and --servers are also ZKLOCK_SERVERS and so on, or in /etc/zklock.conf)",
     true},
    {"auth-file", "Authentication (likewise)", true},
    {"tls", "TLS (likewise; --no-tls is tls = no)", true},
    {"log", "Messages", true},
});

// For an option that means something else to one command than the table of options says.
struct Wording {
  Command command;
  std::string_view option;
  std::string_view help;
};

constexpr auto wordings = std::to_array<Wording>({
    {run, "owner", "Run as a step under the hold that acquire took for KEY"},
    {leader, "priority", "The highest leads next (default 0)"},
    {acquire, "force", "Take it although its owner has lost a hold, or its --order is too low"},
    {evict, "force", "Delete the ticket, even if the command may be running"},
    {evict, "note", "Why; told to the holder, and kept for history"},
    {forget, "once", "Drop only that key's success and attempts"},
    {doctor, "connect-timeout", "Limit for each server (default 3s)"},
    {check, "id", "Ask whether that candidate leads, and is ready"},
});

std::string usage(const CommandInfo& info) {
  return fmt::format("zklock {}{}{}", info.word, info.word.empty() ? "" : " ", info.synopsis);
}

std::string option_line(Option option, Command command) {
  for (const Wording& own : wordings) {
    if (own.command == command && own.option == option.key) option.help = own.help;
  }
  const auto aliases = split(option.aliases, ',');
  std::string names = aliases[0].size() == 2 ? aliases[0] + ", " : "    ";
  names += fmt::format("--{}", option.key);
  for (const auto& alias : aliases) {
    if (alias.size() > 2) names += ", " + alias;
  }
  return fmt::format("  {:<32} {}\n", fmt::format("{} {}", names, option.value), option.help);
}

std::string option_groups(Command command) {
  const bool has_many = (command & (run | leader | acquire)) != 0;
  std::string text;
  std::string heading;
  for (const Option& option : options()) {
    const auto* next = std::ranges::find(headings, option.key, &Heading::first_option);
    if (next != headings.end() && (has_many || next->for_all)) heading = fmt::format("\n{}:\n", next->text);
    if ((option.commands & command) != 0) text += std::exchange(heading, {}) + option_line(option, command);
  }
  return text;
}

}  // namespace

core::Outcome help_command(const Settings& settings) {
  if (!settings.has("help")) {
    supervise::print("zklock " ZKLOCK_VERSION "\n");
    return {};
  }
  const auto& info = *std::ranges::find(commands(), settings.command, &CommandInfo::command);
  std::string text =
      fmt::format("Usage: {}\n{}\n{}", usage(info), info.summary, option_groups(settings.command));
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
