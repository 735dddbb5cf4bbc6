// The setting --log.
#pragma once

#include "cli/settings/settings.h"
#include "supervise/event_log.h"

namespace zklock::cli {

std::optional<supervise::LogTarget> log_target(const Settings& settings);

// For a command that has events, after export_connection. Returns whether they go anywhere.
bool open_log(const Settings& settings);

}  // namespace zklock::cli
