// The status of locks, for people.
#pragma once

#include <map>
#include <string>

#include "core/lock/view.h"

namespace zklock::cli {

std::string locks_table(const std::map<std::string, core::LockView>& locks, ServerTime now);

}  // namespace zklock::cli
