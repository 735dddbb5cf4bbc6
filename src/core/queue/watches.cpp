#include "core/queue/watches.h"

namespace zklock::core {

void Watches::watch(const Ticket& ticket) {
  if (!watched_.insert(ticket.node).second) return;
  session_.send(Get{lock_ + '/' + ticket.node, true}, [this, ticket](const Reply& reply) {
    news_ = true;
    if (reply.code == Code::ok) read_.insert_or_assign(ticket.node, Entry(lock_, ticket, reply));
    listener_(ticket, reply);
  });
}

const Entry* Watches::find(const Ticket& ticket) const {
  const auto known = read_.find(ticket.node);
  return known == read_.end() ? nullptr : &known->second;
}

// While its keeper is in touch, only the end of a running ticket matters. A watch on its children tells of
// that, and not of its renewals, each of which would wake every waiter at the front. But the followers of a
// candidate are waiting to hear that it is elected.
void Watches::changed(const std::string& node) {
  const Entry* entry = sweeper_.find(node);
  if (entry == nullptr || !entry->in_state(HoldState::running) || entry->out_of_touch ||
      !session_.connected() || entry->in_phase(Phase::standing)) {
    watched_.erase(node);
    news_ = true;
    return;
  }
  watched_for_end_.insert(node);
  session_.send(List{entry->path, true}, [this, ticket = entry->ticket](const Reply& reply) {
    if (reply.code == Code::no_node) listener_(ticket, reply);
  });
}

void Watches::forget(const std::string& node) {
  watched_.erase(node);
  read_.erase(node);
  news_ = true;
}

void Watches::forget_unwatched() {
  std::erase_if(read_, [&](const auto& known) { return !watched_.contains(known.first); });
}

void Watches::reconnected() {
  watched_.clear();
  watched_for_end_.clear();
}

// Once its keeper is out of touch, the time of a ticket's last renewal matters again.
bool Watches::take_news() {
  std::erase_if(watched_for_end_, [this](const std::string& node) {
    if (const Entry* entry = sweeper_.find(node); entry != nullptr && !entry->out_of_touch) return false;
    forget(node);
    return true;
  });
  return std::exchange(news_, false);
}

}  // namespace zklock::core
