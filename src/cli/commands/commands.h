// The commands, each in a file of its own. They throw a Refusal for bad input, before anything has happened.
#pragma once

#include <string_view>

#include "cli/output/report.h"
#include "cli/settings/settings.h"
#include "core/machine/outcome.h"

namespace zklock::cli {

core::Exit run_command(const Settings& settings, const Report& report);
core::Exit leader_command(const Settings& settings);
core::Exit acquire_command(const Settings& settings, const Report& report);
core::Exit status_command(const Settings& settings);
core::Exit check_command(const Settings& settings);
core::Exit evict_command(const Settings& settings);
core::Exit release_command(const Settings& settings);
core::Exit help_command(const Settings& settings);

// To stdout. Dies of SIGPIPE, as any filter would, if the reader has gone.
void print(std::string_view text);

}  // namespace zklock::cli
