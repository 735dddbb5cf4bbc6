// Joins a queue: creates a ticket, or finds it again by its id if the reply was lost.
#pragma once

#include "core/lock/entry.h"
#include "core/lock/plan.h"
#include "core/session/client.h"

namespace zklock::core {

Task<Entry> join_queue(Client& zk, const LockPlan& plan, std::string name, std::string id, std::string data);

}  // namespace zklock::core
