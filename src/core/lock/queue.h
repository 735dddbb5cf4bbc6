// The one rule behind every kind of lock. Each earlier ticket weighs on a later one: nothing if both are
// shared, one if both are counted alike, otherwise the later one's whole limit. A ticket holds when the
// weight ahead of it is under its limit. Tickets only ever join at the back, so a holder stays a holder.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/schema/ticket.h"

namespace zklock::core {

// In order of arrival.
using Queue = std::vector<Ticket>;
Queue make_queue(const std::vector<std::string>& children);

enum class Standing {
  holds,
  next,  // any one departure ahead may admit it
  waits,
};
Standing standing(const Queue& queue, const Ticket& own);

// The nearest blockers, just so many that own cannot become next, or hold, unless one of them leaves. So a
// waiter knows when it is next, and has its lease ready by the time that it holds.
std::vector<const Ticket*> blockers_to_watch(const Queue& queue, const Ticket& own);

// For each ticket, whether it holds.
std::vector<bool> holders(const Queue& queue);

// Why own must not stay in this queue, with the fix; empty if it may.
std::string objection(const Queue& queue, const Ticket& own, std::span<const std::string> enclosing_ids);

}  // namespace zklock::core
