#include "core/queue/overtaking.h"

#include "core/queue/join.h"

namespace zklock::core {

bool Overtaking::must_give_way(const Queue& queue, const Entry& own, bool in_turn) {
  const bool ranked = has_ranks(queue);
  alert_ |= ranked;
  bool must = false;
  // One with a twin has only come for its owner's hold.
  if (ranked && find_twin(queue, own.ticket) == nullptr) {
    const Waiters waiters = waiters_of(queue);
    const Ticket* next = next_to_give_way(waiters);
    must = !stays_ &&
           (in_turn ? is_outranked(waiters, own.ticket) : next != nullptr && next->node == own.ticket.node);
    alert_others(queue, own);
    if (!must && std::exchange(has_moved_, false) && next != nullptr) nudge(own, *next);
  }
  return must;
}

// A later one with a priority does that in its place, should it leave before it has.
void Overtaking::alert_others(const Queue& queue, const Entry& own) {
  if (own.ticket.priority <= 0 || has_alerted_) return;
  const Newcomer first = first_to_overtake(queue);
  if (first.unaware.empty()) return;
  if (first.ticket->node != own.ticket.node) return watches_.watch(*first.ticket);
  has_alerted_ = true;
  for (const Ticket* other : first.unaware) nudge(own, *other);
}

void Overtaking::nudge(const Entry& own, const Ticket& other) {
  nudges_.erase(other.node);
  if (plan_.amends_ticket) nudges_.emplace(other.node, write_again(std::string(parent_of(own.path)), other));
}

// If this fails for the version, another write has woken that waiter. If it is denied, only the order
// suffers.
Task<> Overtaking::write_again(std::string lock, Ticket ticket) {
  const Reply reply = co_await zk_.get(lock + '/' + ticket.node);
  const Entry other(lock, ticket, reply);
  if (!other.info.writable || other.marked()) co_return Done{};
  const Multi same{{Set{other.path, other.data, other.stat.version}}};
  for (Reply written{.code = Code::unanswered}; written.code == Code::unanswered;)
    written = co_await zk_.commit(same);
  co_return Done{};
}

Task<std::optional<Entry>> Overtaking::give_way(std::string action, Entry own) {
  step_.say(Level::detail, "giving way to a caller that goes first");
  const Moved moved = co_await go_to_back(zk_, action, own);
  stays_ = moved.refused;
  has_moved_ = moved.to.has_value();
  co_return moved.to;
}

}  // namespace zklock::core
