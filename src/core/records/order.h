// The highest --order that has held a lock.
#pragma once

#include "core/queue/tickets.h"

namespace zklock::core {

// Ends the call as soon as a higher order is known to have held. Otherwise it stores the call's own, once its
// turn has come, and ends.
Task<> keep_order(Client& zk, const Plan& plan, InTurn holder);

}  // namespace zklock::core
