// The tickets of one attempt, and what they say of the call. It takes its locks one after the other, in the
// one order that all callers have, which rules out deadlock.
#pragma once

#include <deque>

#include "core/queue/position.h"

namespace zklock::core {

// Gives the call's last ticket once it may go ahead, and until then none.
using InTurn = std::function<const Entry*()>;

class Tickets : Part {
 public:
  Tickets(const Part& call, Join join);

  void advance();
  void reconnected();
  void changed(const Changed& change);

  const Position& first() const { return locks_.front(); }
  // In the lock being waited for or, once all are held, the last.
  Position& last() { return locks_.back(); }
  const Position& last() const { return locks_.back(); }
  const Entry& own() const { return last().own(); }
  // Those that are known to be there; and whether that is each that it has asked for.
  std::vector<Entry> entries() const;
  bool complete() const { return std::ranges::all_of(locks_, &Position::queued); }
  bool gone() const { return std::ranges::any_of(locks_, &Position::gone); }
  Token token(const std::string& name) const;
  std::optional<StopRequest> stop_request() const;
  std::optional<Outcome> outcome() const;

  // Lets others know how far a candidate has got.
  void record_phase(Phase phase) { phase_ = phase; }
  // A transaction that rewrites each, up to date and with that change; and the news that it has succeeded.
  Multi rewrite(const std::function<void(TicketInfo&)>& change) const;
  void wrote(const Multi& transaction);

  // The hold sets these.
  std::optional<std::size_t> slot;           // an index into the plan's slots
  std::optional<Token> adopted;              // of an earlier ticket, which holds for this call
  std::optional<StopRequest> asked_to_stop;  // by other means than a write to a ticket

 private:
  struct Lock : Position {
    using Position::Position;
    std::optional<Duration> waited;
    std::optional<std::int32_t> amended;  // which version of the ticket
  };
  TicketInfo up_to_date(const Lock& lock) const;
  void amend(Lock& lock);

  Join join_;
  std::vector<std::string> order_ = plan_.names;
  std::deque<Lock> locks_;
  Phase phase_ = Phase::standing;
};

// Calls `missing` if one of them is gone. If their deletion follows at once, a second try tells nothing.
Task<> look_for(Client& zk, std::vector<Entry> tickets, bool deletion_follows, std::function<void()> missing);

}  // namespace zklock::core
