// The front: the process that the user started. It passes signals to the keeper, prints for it, and starts
// keepers as RestartPolicy says. Forking the keeper and awaiting its exit is most of what a run costs beyond
// a bare client; but with one process, a killed zklock would leave its command running.
#pragma once

#include "core/machine/outcome.h"
#include "supervise/setup.h"

namespace zklock::supervise {

// Returns with all signals blocked.
core::Outcome run_front(Setup& setup);

}  // namespace zklock::supervise
