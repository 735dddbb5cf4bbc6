// The one rule behind every kind of lock. Each earlier ticket weighs on a later one: nothing if both are
// shared, one if both are counted alike, otherwise the later one's whole limit. A ticket holds when the
// weight ahead of it is under its limit. Tickets only ever join at the back, so a holder stays a holder.
//
// A pinned ticket waits for any ahead that wants or has its slot, and all the tickets of one slot weigh as
// one. A ticket also waits for any ahead that has the same owner, or another home.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/schema/ticket.h"

namespace zklock::core {

// In order of arrival.
using Queue = std::vector<Ticket>;
Queue make_queue(const std::vector<std::string>& children);

// So many places at the front get care that would cost too much if every waiter of a herd had it.
inline constexpr std::size_t front_places = 16;

enum class Turn {
  now,   // it holds
  next,  // any one departure ahead may admit it
  later,
};
Turn turn_of(const Queue& queue, const Ticket& own);
// Among those that wait, from 1.
std::size_t number_in_line(const Queue& queue, const Ticket& own);

// The nearest blockers, just so many that own cannot become next, or hold, unless one of them leaves. So a
// waiter knows when it is next, and has its lease ready by the time that it holds. Near the front, also the
// last ticket of each pin, which keeps its slot from own.
std::vector<const Ticket*> blockers_to_watch(const Queue& queue, const Ticket& own);

// The slots whose holders own must know, as they could change its turn.
std::set<std::size_t> slots_to_watch(const Queue& queue, const Ticket& own);

// The slots that own must leave to pinned tickets ahead.
std::set<std::size_t> pins_ahead(const Queue& queue, const Ticket& own);

// The nearest zklock's ticket ahead of one of another library.
const Ticket* zklock_ahead(const Queue& queue, const Ticket& foreign);

// Its twin: the first ticket ahead that has the same owner.
const Ticket* find_twin(const Queue& queue, const Ticket& own);

// For each ticket, whether it holds. If any is pinned, only the slots can tell.
std::vector<bool> holders(const Queue& queue);

// Why own must not stay in this queue, with the fix; empty if it may.
std::string objection(const Queue& queue, const Ticket& own, std::span<const std::string> enclosing_ids);
// Likewise for a lock with those children, if they show a recipe that never looks at tickets.
std::string other_recipe(const std::vector<std::string>& children);
// Likewise, but only if that head of the queue turns out to stay.
std::string disagreement(const Ticket& head, const Kind& own);

}  // namespace zklock::core
