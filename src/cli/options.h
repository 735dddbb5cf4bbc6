// Every command and option, in one table. Parsing, --help, the environment and the config file all follow it.
#pragma once

#include <span>
#include <string_view>

namespace zklock::cli {

// Bits, so that an option can name the commands that it belongs to.
enum Command : unsigned {
  run = 1U << 0U,
  leader = 1U << 1U,
  status = 1U << 2U,
  check = 1U << 3U,
  evict = 1U << 4U,
  acquire = 1U << 5U,
  release = 1U << 6U,
  history = 1U << 7U,
  forget = 1U << 8U,
  doctor = 1U << 9U,
};

struct CommandInfo {
  Command command;
  std::string_view word;  // empty for run
  std::string_view synopsis;
  std::string_view summary;
};
std::span<const CommandInfo> commands();

// Where an option may be set, besides on the command line.
enum class Reach { flag, file, file_and_environment };

struct Option {
  std::string_view key;      // the long name
  std::string_view aliases;  // with their dashes, each followed by a comma
  std::string_view value;    // empty for a switch
  unsigned commands;
  Reach reach;
  std::string_view help;
};
std::span<const Option> options();

// Whether that value of it is a path.
bool names_file(const Option& option, std::string_view value);

// By key, or by any spelling with its dashes.
const Option* find_option(std::string_view name);

}  // namespace zklock::cli
