// Finds a slot for a holder of a counted lock. How that is then taken is up to the kind of hold.
#pragma once

#include "core/plan/plan.h"
#include "core/queue/entry.h"
#include "core/queue/queue.h"
#include "core/session/client.h"

namespace zklock::core {

inline std::string slot_action(const Plan& plan) { return "take a slot of " + plan.quoted(); }
// The one that a durable ticket names.
std::optional<std::string> slot_name(const Entry& entry);
// Whether the call asks for a certain slot, and that hold has another.
bool has_other_slot(const Entry& hold, const Plan& plan);

struct FreeSlot {
  std::size_t index = 0;  // into the plan's slots
  std::string path;
  Client::Directory directory;
};
// Waits until a slot is free that this holder may take. The queue is read afresh while it does.
Task<FreeSlot> find_slot(Client& zk, const Plan& plan, const Queue& queue, Ticket holder, bool collided);

// A durable slot outlives a ticket that was deleted by hand. This waits for the slot's ticket to go, and
// deletes the slot if it is such a one.
Task<> clear_if_orphaned(Client& zk, const Plan& plan, std::string path);

}  // namespace zklock::core
