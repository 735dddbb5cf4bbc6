// One attempt, within one session, at everything a call needs before it may start: its locks, in the one
// global order that rules out deadlock; then its --order, a run record, a slot or a receipt; and a fresh
// lease. If any ticket is lost the whole attempt is, and closing the session gives back the rest, unless they
// are durable. Those outlast the session once the job has begun, and so does their attempt.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/call/durable_hold.h"
#include "core/call/neighbours.h"
#include "core/call/plan.h"
#include "core/lock/position.h"
#include "core/lock/run_record.h"
#include "core/session/heartbeat.h"

namespace zklock::core {

// What stays the same when a call has to queue again.
struct Arrival {
  RunRecorder runs;
  Time since;
  int attempts = 0;
  std::optional<Stat> first_ticket;
  Duration clock_skew{};  // as that has shown
  Stake stake = Stake::nothing;
  int stale_writes = 0;  // of an acquire, whose answers came too late for its hold

  // Of a candidate that has given way to a better one.
  std::optional<Token> seniority;  // for its next ticket
  int ways_given = 0;              // since it last saw a leader

  // A node of an expired session can linger for a moment, and must not pass for a later one.
  std::string next_id();
};

class Attempt {
 public:
  // One that does not stand takes no ticket, and only follows who holds.
  Attempt(Step& step, Session& session, Client& zk, const Plan& plan, Arrival& arrival,
          Neighbours& neighbours, bool stands);

  void reconnected();
  void changed(const Changed& change);

  // Before the job. With may_start false it stops short of anything that counts as a run.
  enum class Progress { waiting, blocked, turn_has_come, gives_way, ready };
  Progress pursue(bool may_start);

  // From the start of the job until the release.
  void keep();

  bool stands() const { return !id_.empty(); }
  bool gone() const;
  std::optional<StopRequest> stop_request() const;
  // If the call is to end without its job.
  std::optional<Outcome> outcome() const;

  const std::string& id() const { return id_; }
  Token token(const std::string& name) const;
  std::optional<std::size_t> slot() const { return slot_; }
  LeaseSpan lease() const { return durable_ ? durable_->lease() : session_.span(); }
  // None unless all that it has asked for are known.
  std::vector<Entry> tickets() const;

  // In the lock being waited for or, once all are held, the last.
  Position& position() { return positions_.back(); }
  const Position& position() const { return positions_.back(); }

 private:
  Task<> vet(Neighbours& neighbours);
  Task<> prepare();
  Task<> hear_of_losses();
  Task<> forget_losses(Token before);
  Task<> start_unless_needless(Task<> first_read);
  Task<> enter_order();
  Task<> look_for_better();
  Task<> hold_durably();
  const Entry* ticket_in_turn() const;
  bool may_yet_skip() const;
  void arrive();
  void join_next();
  void advance_positions();
  bool holds() const;
  bool in_turn() const;
  bool lease_is_fresh() const;
  void give_up_if_lease_stays_stale();
  void beat();

  Step& step_;
  Session& session_;
  Client& zk_;
  const Plan& plan_;
  Arrival& arrival_;
  std::string id_;
  std::vector<std::string> order_;
  std::deque<Position> positions_;
  Heartbeat heartbeat_;
  std::optional<DurableHold> durable_;
  Time began_ = step_.now();
  bool may_start_ = false;
  bool vetted_ = false;
  bool clear_of_losses_ = !plan_.owner || plan_.schedule.force;
  bool ordered_ = !plan_.info.order;  // there is no --order left to store
  bool gives_way_ = false;
  bool prepared_ = false;
  std::optional<std::size_t> slot_;
  std::optional<Time> queued_at_;    // in the last position
  std::optional<Time> stale_since_;  // its turn has come, but the lease is too old to start on
  int tries_before_ = 0;             // the heartbeat's, by then
  std::optional<Outcome> failure_;
  std::optional<Task<>> vetting_;
  std::optional<Task<>> hearing_of_losses_;
  std::optional<Task<>> preparing_;
};

}  // namespace zklock::core
