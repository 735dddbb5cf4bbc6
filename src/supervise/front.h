// The front: the process that the user started. It passes signals to the keeper, prints for it, and starts a
// new one for each term. If the keeper is killed, the front kills the tree, and has another keeper hold
// the lock until that is done, and then release it.
#pragma once

#include "core/machine/outcome.h"
#include "supervise/setup.h"

namespace zklock::supervise {

// Returns with all signals blocked.
core::Outcome run_front(Setup& setup);

}  // namespace zklock::supervise
