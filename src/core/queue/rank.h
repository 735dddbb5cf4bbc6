// Who goes first, among waiters and candidates alike. Rank never decides who holds: the queue's rule does, by
// arrival. It only tells a waiter to go to the back, which Position allows only until its turn has come.
#pragma once

#include <tuple>

#include "core/queue/entry.h"
#include "core/queue/queue.h"

namespace zklock::core {

// The greater goes first: by the choice of evict --to, then the priority, then the first token and the place
// in the queue, both negated.
using Rank = std::tuple<bool, std::int64_t, Token, std::int64_t>;
Rank rank_of(const Entry& entry);
// A name does not tell its own token. But callers of one priority give way in the order in which they came,
// so one that has done so came before all that have not.
Rank rank_of(const Ticket& ticket);

// Whether a waiter that has seen this queue may be outranked by one behind it.
bool has_ranks(const Queue& queue);

// Those that wait for a turn, as far as the names tell.
using Waiters = std::vector<const Ticket*>;
Waiters waiters_of(const Queue& queue);

bool is_outranked(const Waiters& waiters, const Ticket& own);
// The best of those that are outranked from behind, and can give way. If it always goes next, each has to go
// only once.
const Ticket* next_to_give_way(const Waiters& waiters);

// For people: in the order of their turns, once all have given way that must and can.
Queue in_order_of_turns(const Queue& queue);

// The first ticket with a priority over 0 and no twin, and those ahead of it that may know of no priority.
struct Newcomer {
  const Ticket* ticket = nullptr;
  Waiters unaware;
};
Newcomer first_to_overtake(const Queue& queue);

}  // namespace zklock::core
