#include "core/queue/rivals.h"

#include <algorithm>

namespace zklock::core {

bool is_superseded(const Entry& own, const Entry& rival, bool force) {
  if (own.info.order && force) return false;
  if (own.info.order && own.info.order != rival.info.order) return rival.info.order > own.info.order;
  return rival.seniority() > own.seniority();
}

std::vector<const Ticket*> possible_rivals(const Queue& queue, const Entry& own, bool holds, bool force) {
  std::vector<const Ticket*> rivals;
  const auto& order = own.info.order;
  for (auto rival = queue.rbegin(); rival != queue.rend() && !(order && force); ++rival) {
    const bool behind = rival->sequence > own.ticket.sequence;
    if (!rival->supersedes || rival->kind != own.ticket.kind || rival->node == own.ticket.node ||
        (holds && behind))
      continue;
    const bool may_be_younger = behind || own.info.first_token;
    const bool may_win = order && rival->order != order ? rival->order > order : may_be_younger;
    // One with a twin has only come to renew its owner's hold.
    if (may_win && find_twin(queue, *rival) == nullptr) rivals.push_back(&*rival);
  }
  if (order) std::ranges::stable_sort(rivals, std::greater(), &Ticket::order);
  return rivals;
}

Rivalry Rivals::judge(const Queue& queue, const Entry& own, bool holds) {
  if (find_twin(queue, own.ticket) != nullptr) return Rivalry::none;
  const auto rivals = possible_rivals(queue, own, holds, plan_.schedule.force);
  const bool may_leave = lock_is_in_use(queue, own.ticket, holds);
  for (const Ticket* ticket : rivals) {
    const Entry* rival = watches_.find(*ticket);
    if (rival == nullptr || !is_superseded(own, *rival, plan_.schedule.force)) continue;
    if (may_leave)
      outcome_ = cannot(Ending::superseded, plan_.taking(), "superseded by {}", describe(*rival));
    return Rivalry::lost;
  }
  for (const Ticket* ticket : rivals) {
    if (watches_.find(*ticket) != nullptr) continue;
    // That one will nearly always decide it.
    watches_.watch(*ticket);
    return Rivalry::unread;
  }
  return Rivalry::none;
}

// Those ahead may all have been superseded already, and be about to go. So near the front a waiter leaves
// only once the last holder has stayed for a round trip. Otherwise its own turn comes.
bool Rivals::lock_is_in_use(const Queue& queue, const Ticket& own, bool holds) {
  const Ticket& holder = queue.at(std::ranges::count(holders(queue), true) - 1);
  if (last_holder_.first != holder.node) last_holder_ = {holder.node, step_.now()};
  if (holds || holder.node == own.node || number_in_line(queue, own) > front_places) return true;
  watches_.watch(holder);
  return step_.wait_until(last_holder_.second + session_.round_trip()) && watches_.find(holder) != nullptr;
}

}  // namespace zklock::core
