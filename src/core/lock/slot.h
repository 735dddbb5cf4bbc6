// Gives a holder of a counted lock a slot of its own. The slot of an ordinary ticket is an ephemeral node of
// the same session, so it is free again exactly when the ticket is, and the lease covers both. That of a
// durable ticket is created and deleted in the transactions that mark and delete the ticket.
#pragma once

#include "core/lock/entry.h"
#include "core/lock/plan.h"
#include "core/lock/queue.h"
#include "core/session/client.h"

namespace zklock::core {

// The plan's slots in the order in which tickets number them, and the number of its pin.
std::vector<std::string> numbered_slots(const LockPlan& plan);
std::optional<std::size_t> pin_of(const LockPlan& plan);

struct FreeSlot {
  std::size_t index = 0;  // into the plan's slots
  std::string path;
  Client::Directory directory;
};
// Waits until a slot is free that this holder may take. The queue is read afresh while it does.
Task<FreeSlot> find_slot(Client& zk, const LockPlan& plan, const Queue& queue, Ticket holder, bool collided);

// A durable slot outlives a ticket that was deleted by hand. This waits for the slot's ticket to go, and
// deletes the slot if it is such a one.
Task<> clear_if_orphaned(Client& zk, const LockPlan& plan, std::string path);

// For an ordinary ticket. Returns an index into the plan's slots.
Task<std::size_t> take_slot(Client& zk, const LockPlan& plan, const Queue& queue, Entry holder);

// These add to a transaction. A durable slot has a child that is named after its ticket, so that a late
// delete cannot hit the next holder's.
void create_durable_slot(Multi& transaction, const std::string& path, std::string_view ticket_node);
void delete_durable_slot(Multi& transaction, const std::string& path, std::string_view ticket_node);

}  // namespace zklock::core
