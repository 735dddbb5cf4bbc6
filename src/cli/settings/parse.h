// From the command line and config files to Settings. The only user of CLI11, which is slow to compile.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/settings/settings.h"

namespace zklock::cli {

// The arguments are those after the program's name. Those after "--" are the command, untouched.
Settings parse_command_line(std::vector<std::string> arguments);

struct Assignment {
  std::string key;  // empty for a blank line or a comment
  std::string value;
};
Result<Assignment> parse_config_line(std::string_view line);

}  // namespace zklock::cli
