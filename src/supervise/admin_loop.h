// Runs an errand in this very process: it starts no command, so it needs no keeper.
#pragma once

#include <functional>

#include "core/admin/admin.h"
#include "zk/endpoint.h"

namespace zklock::supervise {

// Calls `publish` for each of the errand's results, and returns the exit status.
int run_errand(core::Errand& errand, const zk::Endpoint& endpoint, core::Level verbosity,
               const std::function<void()>& publish = {});

}  // namespace zklock::supervise
