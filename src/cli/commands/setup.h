// The options that run, leader and acquire share, turned into a setup for the front.
#pragma once

#include "cli/settings/settings.h"
#include "supervise/setup.h"

namespace zklock::cli {

supervise::Setup make_setup(const Settings& settings, core::Purpose purpose);

}  // namespace zklock::cli
