// A wait that is probably a mistake says so, in one line, and goes on: what looks like one may be meant.
#pragma once

#include <string_view>

#include "core/lock/position.h"

namespace zklock::core {

// Whether a lock's name is what flock(1) would be given.
bool looks_like_file(std::string_view name);

// For a place that has been blocked for a while. It costs one read.
void hint_at_mistakes(Step& step, const Plan& plan, Position& place);

}  // namespace zklock::core
