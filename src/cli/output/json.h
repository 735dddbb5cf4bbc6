// The JSON that zklock prints: one line each, in ASCII. Fields may be added, but never removed or changed.
#pragma once

#include <string>
#include <vector>

#include "core/lock/view.h"
#include "core/machine/outcome.h"

namespace zklock::cli {

std::string report_json(const core::Outcome& outcome, const std::vector<std::string>& slots);
std::string lock_json(const core::LockView& lock);
std::string locks_json(const core::Locks& locks);

}  // namespace zklock::cli
