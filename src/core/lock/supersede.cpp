// The part of a Position that leaves the queue for a rival, under --supersede.
#include <fmt/format.h>

#include <algorithm>

#include "core/lock/order.h"
#include "core/lock/position.h"

namespace zklock::core {

// It does not wait for a current listing, of which a herd would leave it none.
void Position::judge_rivals() {
  rivalry_ = Rivalry::none;
  if (!plan_.supersede || settled_ || !queued() || !listed_at_) return;
  if (!dissent_.empty() || find_twin(queue_, own().ticket) != nullptr) return;
  const auto rivals = possible_rivals(queue_, own(), last_standing_ == Standing::holds, plan_.schedule.force);
  const bool may_leave = lock_is_in_use();
  for (const Ticket* rival : rivals) {
    const auto known = read_.find(rival->node);
    if (known == read_.end() || !gives_way(own(), known->second, plan_.schedule.force)) continue;
    rivalry_ = Rivalry::lost;
    if (may_leave)
      outcome_ = {Ending::superseded,
                  fmt::format("cannot {}: superseded by {}", action(), describe(known->second))};
    return;
  }
  for (const Ticket* rival : rivals) {
    if (read_.contains(rival->node)) continue;
    // That one will nearly always settle it.
    watch(*rival);
    rivalry_ = Rivalry::unread;
    return;
  }
}

// Those ahead may all have given way already, and be about to go. So near the front a waiter leaves only once
// the last holder has stayed for a round trip. Otherwise its own turn comes.
bool Position::lock_is_in_use() {
  const Ticket& holder = queue_.at(std::ranges::count(holders(queue_), true) - 1);
  if (last_holder_.first != holder.node) last_holder_ = {holder.node, step_.now()};
  if (last_standing_ == Standing::holds || holder.node == own().ticket.node ||
      number_in_line() > front_places)
    return true;
  watch(holder);
  return step_.wait_until(last_holder_.second + session_.round_trip()) && read_.contains(holder.node);
}

}  // namespace zklock::core
