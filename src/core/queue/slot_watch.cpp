#include "core/queue/slot_watch.h"

#include <algorithm>

namespace zklock::core {

void SlotWatch::follow(const std::set<std::size_t>& slots) {
  std::erase_if(watches_, [&](const auto& each) { return !slots.contains(each.first); });
  std::erase_if(unread_, [&](std::size_t slot) { return !slots.contains(slot); });
  for (const std::size_t slot : slots) {
    if (watches_.contains(slot)) continue;
    unread_.insert(slot);
    watches_.emplace(slot, watch(slot));
  }
}

Task<> SlotWatch::watch(std::size_t slot) {
  const std::string path = plan_.layout.slot(plan_.name(), plan_.numbered_slots()[slot]);
  for (;;) {
    const auto watched = zk_.watch(path);
    const Reply reply = co_await zk_.get(path);
    if (reply.code == Code::ok) tickets_[slot] = read_slot(reply.text);
    unread_.erase(slot);
    news_ = true;
    co_await zk_.until_changed(path);
  }
}

void SlotWatch::annotate(Queue& queue) const {
  for (const auto& [slot, node] : tickets_) {
    const auto ticket = std::ranges::find(queue, node, &Ticket::node);
    if (ticket != queue.end()) ticket->slot = slot;
  }
}

}  // namespace zklock::core
