// The options that run, leader and acquire share, turned into a job for the front.
#pragma once

#include "cli/settings.h"
#include "supervise/job.h"

namespace zklock::cli {

supervise::Job make_job(const Settings& settings, core::Purpose purpose);

}  // namespace zklock::cli
