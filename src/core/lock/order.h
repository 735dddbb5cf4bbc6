// --supersede and --order: which of two waiters gives way, and the highest order that has held a lock.
#pragma once

#include <functional>

#include "core/lock/entry.h"
#include "core/lock/plan.h"
#include "core/lock/queue.h"
#include "core/session/client.h"

namespace zklock::core {

// A call with an order gives way only to one that is at least as high, so the highest always stays.
bool gives_way(const Entry& own, const Entry& rival, bool force);

// The tickets that it may have to give way to, as far as their names tell; the likeliest first. One whose
// turn has come minds none behind it, or a steady stream of callers would keep them all from running.
std::vector<const Ticket*> possible_rivals(const Queue& queue, const Entry& own, bool holds, bool force);

// Ends the call as soon as a higher order is known to have held. Otherwise it stores the call's own, once
// `holder` gives the ticket, and ends.
Task<> keep_order(Client& zk, const LockPlan& plan, const std::function<const Entry*()>& holder);

}  // namespace zklock::core
