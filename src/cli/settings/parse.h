// From the command line to Settings. The only user of CLI11, which is slow to compile.
#pragma once

#include <string>
#include <vector>

#include "cli/settings/settings.h"

namespace zklock::cli {

// The arguments are those after the program's name. Those after "--" are the command, untouched.
Settings parse_command_line(std::vector<std::string> arguments);

}  // namespace zklock::cli
