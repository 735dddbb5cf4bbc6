// One attempt at everything a call needs before it may start: its turn in each queue; its --order and its
// run record; and its hold, with a fresh lease. If a ticket or the session is lost meanwhile, the whole
// attempt is. Once the job has begun, the attempt lasts for as long as the hold does.
#pragma once

#include "core/hold/hold.h"
#include "core/runs/run_record.h"
#include "core/session/heartbeat.h"

namespace zklock::core {

// What stays the same when a call has to queue again.
struct Arrival {
  std::string call;  // its id
  Time since;
  int attempts = 0;
  std::optional<Stat> first_ticket;
  Duration clock_skew{};  // as that has shown

  // Of a candidate that has given way to a better one.
  std::optional<Token> seniority;  // for its next ticket
  int ways_given = 0;              // since it last saw a leader

  // A node of an expired session can linger for a moment, and must not pass for a later one.
  std::string id_of(int attempt) const;
  std::string next_id() { return id_of(attempts++); }
};

class Attempt : Part {
 public:
  // One that does not stand takes no ticket, and only follows who holds.
  Attempt(const Part& call, Hold& hold, RunRecorder& runs, Arrival& arrival, bool stands);

  // Before the job. With may_start false it stops short of anything that counts as a run.
  enum class Progress { waiting, blocked, turn_has_come, gives_way, ready };
  Progress pursue(bool may_start);
  // At each step, from then until the release.
  void keep();
  void reconnected();

  bool stands() const { return !id_.empty(); }
  Tickets& tickets() { return tickets_; }
  const Tickets& tickets() const { return tickets_; }
  // If the call is to end without its job.
  std::optional<Outcome> outcome() const;

 private:
  Task<Entry> join(const std::string& name);
  Task<> delete_stray(std::string path);
  bool is_clear_of_strays();
  Task<> vet();
  Task<> prepare();
  Task<> look_for_better();
  Task<> start_unless_needless(Task<> first_read);
  const Position& position() const { return tickets_.last(); }
  const Entry* ticket_in_turn() const;
  bool may_yet_skip() const;
  bool has_hold_to_hand_out() const;
  void arrive();
  void give_up_if_lease_stays_stale();

  Hold& hold_;
  RunRecorder& runs_;
  Arrival& arrival_;
  std::string id_;
  Time began_ = step_.now();
  Heartbeat heartbeat_{step_, session_};
  Tickets tickets_{*this, stands() ? Join(std::bind_front(&Attempt::join, this)) : Join()};
  bool may_start_ = false;
  bool ordered_ = !plan_.info.order;  // there is no --order left to store
  bool gives_way_ = false;
  std::optional<Time> stale_since_;  // its turn has come, but the lease is too old to start on
  int tries_before_ = 0;             // the heartbeat's, by then
  std::optional<Outcome> failure_;
  std::optional<Task<>> sweeping_;
  std::optional<Task<>> vetting_;
  std::optional<Task<>> vetting_of_hold_;
  std::optional<Task<>> preparing_;
  std::optional<Task<>> keeping_;  // from the moment that all is prepared
};

}  // namespace zklock::core
