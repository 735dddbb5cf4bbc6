// The commands, which main dispatches to. They throw a Refusal for bad input, before anything has happened.
#pragma once

#include "cli/output/report.h"
#include "cli/settings/settings.h"
#include "supervise/setup.h"

namespace zklock::cli {

core::Outcome run_command(const Settings& settings, const Report& report);
core::Outcome leader_command(const Settings& settings);
core::Outcome acquire_command(const Settings& settings, const Report& report);
core::Outcome status_command(const Settings& settings);
core::Outcome check_command(const Settings& settings);
core::Outcome evict_command(const Settings& settings);
core::Outcome release_command(const Settings& settings);
core::Outcome history_command(const Settings& settings);
core::Outcome forget_command(const Settings& settings);
// It reads the environment and the config files itself, as those are among what it checks.
core::Outcome doctor_command(Settings settings);
core::Outcome help_command(const Settings& settings);

// What the first three share; and the schedule of a plain run, whose period and zone -v names.
supervise::Setup make_setup(const Settings& settings, core::Purpose purpose);
core::Schedule read_schedule(const Settings& settings);

}  // namespace zklock::cli
