// Joins a queue: creates a ticket, or finds it again by its id if the reply was lost.
#pragma once

#include "core/plan/plan.h"
#include "core/queue/entry.h"
#include "core/session/client.h"

namespace zklock::core {

Task<Entry> join_queue(Client& zk, const Plan& plan, std::string name, std::string id, TicketInfo info);

// The steps under a hold are a queue of their own, of shared tickets, with the hold's ticket for its lock.
// None if that has gone.
Task<std::optional<Entry>> join_steps(Client& zk, const Plan& plan, std::string hold, std::string id,
                                      TicketInfo info);

// Replaces a waiter's ticket by one at the back that keeps its seniority, in one transaction.
struct Moved {
  std::optional<Entry> to;  // none if it has not happened, or the new ticket has gone already
  bool refused = false;
};
Task<Moved> go_to_back(Client& zk, std::string action, Entry own);

// A ticket is durable from its creation or never: the waiter behind starts the moment that it goes, and would
// not see one that took its place.
NodeKind ticket_kind(const TicketInfo& info);

// Of the caller's home, for the name of a ticket; empty if the call keeps nothing there.
std::string home_digest(const Plan& plan);

}  // namespace zklock::core
