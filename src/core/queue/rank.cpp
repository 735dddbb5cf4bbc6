#include "core/queue/rank.h"

#include <algorithm>
#include <map>

namespace zklock::core {
namespace {

// A candidate gives way by a rule of its own, which has to read the others' tickets.
bool can_give_way(const Ticket& ticket) { return !ticket.foreign() && !ticket.stands; }

bool is_ranked(const Ticket& ticket) {
  return ticket.priority != 0 || (ticket.first_token && !ticket.stands);
}

Waiters all_but_holders(const Queue& queue) {
  const auto holds = holders(queue);
  const bool pins = std::ranges::any_of(queue, &Ticket::pinned);
  Waiters others;
  for (std::size_t i = 0; i < queue.size(); ++i) {
    if (pins ? i > 0 : !holds[i]) others.push_back(&queue[i]);
  }
  return others;
}

}  // namespace

Rank rank_of(const Entry& entry) { return {entry.chosen(), entry.priority(), ~entry.seniority(), 0}; }

Rank rank_of(const Ticket& ticket) {
  return {false, ticket.priority, ~ticket.first_token.value_or(INT64_MAX), -ticket.sequence};
}

bool has_ranks(const Queue& queue) { return std::ranges::any_of(queue, is_ranked); }

Waiters waiters_of(const Queue& queue) {
  std::map<std::string_view, const Ticket*> first_of_owner;
  for (const Ticket& each : queue) first_of_owner.emplace(each.owner, &each);
  Waiters waiters = all_but_holders(queue);
  std::erase_if(waiters, [&](const Ticket* each) {
    return !each->owner.empty() && first_of_owner[each->owner] != each;
  });
  return waiters;
}

bool is_outranked(const Waiters& waiters, const Ticket& own) {
  return std::ranges::any_of(waiters, [&](const Ticket* other) {
    return other->sequence > own.sequence && rank_of(*other) > rank_of(own);
  });
}

const Ticket* next_to_give_way(const Waiters& waiters) {
  const Ticket* next = nullptr;
  std::optional<Rank> best_behind;
  for (std::size_t i = waiters.size(); i-- > 0;) {
    const Rank rank = rank_of(*waiters[i]);
    if (rank < best_behind && can_give_way(*waiters[i]) && (next == nullptr || rank > rank_of(*next)))
      next = waiters[i];
    best_behind = std::max(rank, best_behind.value_or(rank));
  }
  return next;
}

// One that keeps its place goes before all that are behind it.
Queue in_order_of_turns(const Queue& queue) {
  if (!has_ranks(queue)) return queue;
  const auto holds = holders(queue);
  std::map<std::int64_t, Rank> ranks;
  Rank best = rank_of(queue.back());
  for (std::size_t i = queue.size(); i-- > 0;) {
    best = std::max(best, rank_of(queue[i]));
    ranks[queue[i].sequence] = holds[i] || !can_give_way(queue[i]) ? best : rank_of(queue[i]);
  }
  Queue sorted = queue;
  std::ranges::stable_sort(sorted, std::greater(), [&](const Ticket& each) { return ranks[each.sequence]; });
  return sorted;
}

// Whoever has come after it has seen it, on joining. One with a twin counts, as that may give way or leave.
Newcomer first_to_overtake(const Queue& queue) {
  const auto first = std::ranges::find_if(
      queue, [&](const Ticket& each) { return each.priority > 0 && find_twin(queue, each) == nullptr; });
  if (first == queue.end()) return {};
  Newcomer newcomer{&*first};
  for (const Ticket* other : all_but_holders(queue)) {
    if (other->sequence < first->sequence && can_give_way(*other) && !is_ranked(*other))
      newcomer.unaware.push_back(other);
  }
  return newcomer;
}

}  // namespace zklock::core
