// The status of locks, for people.
#pragma once

#include <string>

#include "core/lock/view.h"

namespace zklock::cli {

std::string locks_table(const core::Locks& locks, ServerTime now);

}  // namespace zklock::cli
