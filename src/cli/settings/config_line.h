// One line of a config file: KEY = VALUE, with or without quotes, and then perhaps a comment. inih and
// CLI11's reader would both end the value "a #b" at the #, and neither tells that it has dropped something.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace zklock::cli {

struct Assignment {
  std::string key;  // in lower case and with dashes; empty for a blank line or a comment
  std::string value;
};

// A problem repeats nothing of a line that could be a password.
Result<Assignment> parse_config_line(std::string_view line);

}  // namespace zklock::cli
