// Runs an admin command in this very process: it starts nothing, so it needs no keeper.
#pragma once

#include <functional>

#include "core/admin/admin.h"
#include "zk/endpoint.h"

namespace zklock::supervise {

// Calls `publish` for each of the command's results.
core::Outcome run_admin(core::Admin& admin, const zk::Endpoint& endpoint, core::Level verbosity,
                        const std::function<void()>& publish);

}  // namespace zklock::supervise
