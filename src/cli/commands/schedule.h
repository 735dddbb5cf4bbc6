// The options that say when a run is not needed.
#pragma once

#include "cli/settings/settings.h"
#include "core/lock/schedule.h"

namespace zklock::cli {

void refuse_senseless_schedule(const Settings& settings);

// With -v, names the period and the zone.
core::Schedule read_schedule(const Settings& settings);

}  // namespace zklock::cli
