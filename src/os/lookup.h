// Name resolution.
#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace zklock::os {

bool is_numeric_address(const std::string& host);

// Numeric, and at least one.
using Addresses = Result<std::vector<std::string>>;

// It may block for a minute.
Addresses look_up(const std::string& host);

}  // namespace zklock::os
