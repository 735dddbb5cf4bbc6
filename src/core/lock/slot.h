// Gives a holder of a counted lock a slot of its own. A slot is an ephemeral node of the ticket's session, so
// it is free again exactly when the ticket is, and the lease covers both.
#pragma once

#include "core/lock/entry.h"
#include "core/lock/plan.h"
#include "core/session/client.h"

namespace zklock::core {

// Returns an index into the plan's slots.
Task<std::size_t> take_slot(Client& zk, const LockPlan& plan, Entry holder);

}  // namespace zklock::core
