// Joins a queue: creates a ticket, or finds it again by its id if the reply was lost.
#pragma once

#include "core/plan/plan.h"
#include "core/queue/entry.h"
#include "core/session/client.h"

namespace zklock::core {

Task<Entry> join_queue(Client& zk, const Plan& plan, std::string name, std::string id, TicketInfo info);

// A ticket is durable from its creation or never: the waiter behind starts the moment that it goes, and would
// not see one that took its place.
NodeKind ticket_kind(const TicketInfo& info);

// Of the caller's home, for the name of a ticket; empty if the call keeps nothing there.
std::string home_digest(const Plan& plan);

}  // namespace zklock::core
