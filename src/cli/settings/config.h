// The weaker sources of settings: the environment, and config files. A line that cannot be used is an error,
// never ignored: hosts that disagreed about "servers" would each hold "the" lock.
#pragma once

#include <string>
#include <string_view>

#include "cli/settings/settings.h"

namespace zklock::cli {

void add_environment_and_files(Settings& settings);

// "session-timeout" is ZKLOCK_SESSION_TIMEOUT.
std::string variable_for(std::string_view key);

// The content of a small text file. Throws a Refusal that calls it `what`.
std::string read_text_file(const std::string& path, std::string_view what);

}  // namespace zklock::cli
