#include "core/queue/tickets.h"

namespace zklock::core {

Tickets::Tickets(const Part& call, Join join) : Part(call), join_(std::move(join)) {
  std::ranges::sort(order_, {}, [&](const auto& name) { return plan_.layout.lock(name); });
  locks_.emplace_back(call, order_.front(), join_);
}

void Tickets::advance() {
  for (std::size_t i = 0; i < locks_.size(); ++i) {
    Lock& lock = locks_[i];
    lock.advance();
    if (lock.holds() && !lock.waited) lock.waited = step_.now() - lock.queued_at();
    if (session_.connected() && lock.queued() && !lock.outcome()) amend(lock);
    if (&lock != &locks_.back() || i + 1 == order_.size() || !lock.holds()) continue;
    lock.stop_following();
    locks_.emplace_back(static_cast<const Part&>(*this), order_[i + 1], join_);
  }
}

void Tickets::reconnected() {
  for (Lock& lock : locks_) {
    lock.reconnected();
    lock.amended.reset();
  }
}

void Tickets::changed(const Changed& change) {
  for (Lock& lock : locks_) lock.changed(change);
}

// The wait lets status tell the time held. That counts in seconds, so a shorter one is not worth a write.
TicketInfo Tickets::up_to_date(const Lock& lock) const {
  TicketInfo info = lock.own().info;
  if (lock.waited >= std::chrono::seconds(1))
    info.waited = std::chrono::floor<std::chrono::milliseconds>(*lock.waited);
  if (info.candidate) info.candidate->phase = phase_;
  if (!lock.own().ticket.lasts) info.session_timeout = session_.granted();
  return info;
}

void Tickets::amend(Lock& lock) {
  const Entry& own = lock.own();
  // A durable ticket gets the time waited with its mark.
  const bool new_wait = lock.waited >= std::chrono::seconds(1) && !own.info.waited && !own.ticket.lasts;
  const bool new_phase = own.info.candidate && !own.in_phase(phase_);
  // One that went with the handshake has the timeout that was asked for.
  const bool new_timeout = !own.ticket.lasts && own.info.session_timeout != session_.granted();
  if (!(new_wait || new_phase || new_timeout) || !own.info.writable || !plan_.amends_ticket) return;
  if (std::exchange(lock.amended, own.stat.version) != own.stat.version)
    session_.send(Multi{{own.rewrite(up_to_date(lock))}});
}

Multi Tickets::rewrite(const std::function<void(TicketInfo&)>& change) const {
  Multi transaction;
  for (const Lock& lock : locks_) {
    TicketInfo info = up_to_date(lock);
    change(info);
    transaction.steps.emplace_back(lock.own().rewrite(info));
  }
  return transaction;
}

void Tickets::wrote(const Multi& transaction) {
  for (std::size_t i = 0; i < locks_.size(); ++i) locks_[i].wrote(std::get<Set>(transaction.steps[i]));
}

std::vector<Entry> Tickets::entries() const {
  std::vector<Entry> entries;
  for (const Lock& lock : locks_) {
    if (lock.queued()) entries.push_back(lock.own());
  }
  return entries;
}

Token Tickets::token(const std::string& name) const {
  return adopted ? *adopted : std::ranges::find(locks_, name, &Position::name)->own().token();
}

std::optional<StopRequest> Tickets::stop_request() const {
  for (const Lock& lock : locks_) {
    if (lock.queued() && lock.own().info.stop) return lock.own().info.stop;
  }
  return asked_to_stop;
}

std::optional<Outcome> Tickets::outcome() const {
  for (const Lock& lock : locks_) {
    if (auto outcome = lock.outcome()) return outcome;
  }
  return std::nullopt;
}

Task<> look_for(Client& zk, std::vector<Entry> tickets, bool deletion_follows,
                std::function<void()> missing) {
  std::optional<Client::Answer> synced;
  if (!deletion_follows) synced = zk.sync();
  std::vector<Client::Answer> answers;
  answers.reserve(tickets.size());
  for (const Entry& ticket : tickets) answers.push_back(zk.get(ticket.path));
  for (const auto& answer : answers) {
    const Reply reply = co_await answer;
    if (reply.code == Code::no_node && !(deletion_follows && reply.repeated)) missing();
  }
  co_return Done{};
}

}  // namespace zklock::core
