// The caller's time zone. The C library takes one that it cannot load for UTC, without a word.
#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace zklock::os {

std::chrono::seconds utc_offset(ServerTime time);

// As in TZ; or without that, where /etc/localtime leads.
std::string zone_name();

// With its fix, if the zone cannot be loaded, or is not cron's for a year from then. Either would put a call
// at local midnight into the day before.
std::optional<std::string> zone_problem(ServerTime from);

}  // namespace zklock::os
