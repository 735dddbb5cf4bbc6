// What zklock doctor finds out without ZooKeeper.
#pragma once

#include "cli/settings/settings.h"
#include "core/admin/diagnosis.h"

namespace zklock::cli {

std::vector<core::Finding> check_host(const Settings& settings);
core::Finding check_certificate(ServerTime expiry);

}  // namespace zklock::cli
