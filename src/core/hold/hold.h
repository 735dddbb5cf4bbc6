// How a call holds its locks: which tickets it creates, what it stores once its turn has come, how long that
// is certain to last, and how it lets go. Each kind of hold is a class of its own:
//
//   EphemeralHold  lasts as long as the session
//   DurableHold    --persist: outlasts the session, and is renewed
//   OwnedHold      --owner: a durable one that a later call can find and renew
//   StepHold       --owner with a command: a durable one that is a part of the owner's
//
// Only make_hold chooses among them. One serves a call through all its attempts, and a task that is given an
// attempt's tickets is cancelled with that attempt.
#pragma once

#include <memory>

#include "core/plan/leaving.h"
#include "core/queue/tickets.h"

namespace zklock::core {

// The most that a call may have in ZooKeeper that the end of its session would not remove.
enum class Stake { nothing, place, hold };

// What a hold needs to know of the end of its call.
struct Release {
  Tally tally;
  std::vector<Entry> tickets;     // all of them, or none if they are not known
  bool in_order = false;          // the job has ended with the lock still held, and nobody had stopped it
  bool keeps = false;             // the hold is to stay: for acquire, or after a failure
  std::function<void()> missing;  // if set, it is to hear of a ticket that turns out to be gone already
};

class Hold : protected Part {
 public:
  // The ids of the call's tickets start with its own.
  Hold(const Part& call, std::string id, Stake stake) : Part(call), id_(std::move(id)), stake_(stake) {}
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;
  virtual ~Hold() = default;

  // Creates a ticket of its kind.
  virtual Task<Entry> join(std::string name, std::string id, TicketInfo info) = 0;
  // May end the call. Until this has ended, its turn does not come.
  virtual Task<> vet(const Tickets& /*tickets*/) { co_return Done{}; }
  // Whether it may go ahead although others are in front of it.
  virtual bool needs_no_turn(const Tickets& /*tickets*/) const { return false; }
  // Waits for the turn, and stores all that must be there before the job begins, such as a slot.
  virtual Task<> take(Tickets& tickets, InTurn in_turn) = 0;

  // Adds its slot to the job's variables, and to the list of the tickets that a call inside must not wait
  // for.
  virtual void describe_to_job(const Tickets& tickets, Environment& variables,
                               std::vector<std::string>& held) const;

  // The lock cannot pass on before the end of this span, so the job must be dead by then.
  virtual LeaseSpan lease() const = 0;
  bool lease_is_fresh() const { return step_.now() <= lease().fresh_until(session_.round_trip()); }
  // It is kept up by the heartbeat, which is to check these tickets; or by a task, from the end of take.
  virtual std::vector<std::string> for_heartbeat(const Tickets& /*tickets*/) const { return {}; }
  virtual Task<> keep(Tickets& /*tickets*/) { co_return Done{}; }
  // For a keeper that has taken over, and knows no tickets, if the heartbeat is not enough.
  virtual Task<> keep_inherited() { co_return Done{}; }
  // The session has ended after the wait did. Returns whether the hold is still there.
  virtual bool survives_session() = 0;

  // Before another attempt, removes the stake that the last has left.
  virtual Task<> withdraw() { co_return Done{}; }
  // The session is closed next. Returns whether a ticket is left that goes with it.
  virtual Task<bool> release(Leaving& leaving, Release how) = 0;
  virtual Duration time_to_release() const = 0;
  Stake stake() const { return stake_; }
  const std::string& id() const { return id_; }

 protected:
  std::string id_;
  Stake stake_;
};

std::unique_ptr<Hold> make_hold(const Part& call, const Plan& plan, const std::string& id, Stake stake);

}  // namespace zklock::core
