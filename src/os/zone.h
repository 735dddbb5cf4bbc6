// The caller's time zone. The C library takes one that it cannot load for UTC, without a word.
#pragma once

#include <string>

#include "base/time.h"

namespace zklock::os {

std::chrono::seconds utc_offset(ServerTime time);

// As in TZ; or without that, where /etc/localtime leads.
std::string zone_name();

bool zone_is_loaded();
// Whether that value of TZ gives a clock that agrees with the caller's, for a year from then.
bool is_own_zone(const std::string& name, ServerTime from);

}  // namespace zklock::os
