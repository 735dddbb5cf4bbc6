// --supersede and --order: which of two waiters gives way, and the highest order that has held a lock.
#pragma once

#include <functional>

#include "core/lock/entry.h"
#include "core/lock/plan.h"
#include "core/session/client.h"

namespace zklock::core {

// A call with an order gives way only to one that is at least as high, so the highest always stays.
bool gives_way(const Entry& own, const Entry& rival, bool force);

// Ends the call as soon as a higher order is known to have held. Otherwise it stores the call's own, once
// `holder` gives the ticket, and ends.
Task<> keep_order(Client& zk, const LockPlan& plan, const std::function<const Entry*()>& holder);

}  // namespace zklock::core
