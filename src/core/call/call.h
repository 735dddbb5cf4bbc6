// The machine that a keeper runs, for a lock, a term or an acquire alike: wait, hold, record, release.
#pragma once

#include <optional>
#include <span>
#include <variant>

#include "core/call/acquisition.h"
#include "core/call/attempt.h"
#include "core/call/election.h"
#include "core/call/job.h"
#include "core/lock/retraction.h"

namespace zklock::core {

class Call {
 public:
  Call(Plan plan, Time now);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  // The time must be read after the events were gathered.
  Work step(Time now, std::span<const Event> events);

  // To be put in place before the actions of a step are carried out.
  Guard guard() const { return job_ ? job_->guard() : Guard{}; }
  Checkpoint checkpoint() const;

  const Outcome& outcome() const { return outcome_; }

 private:
  struct Waiting {};
  struct Holding {
    Time since;
  };
  struct Recording {
    Time until;
  };
  struct Retracting {
    Time until;
  };
  struct Releasing {
    Time until;
  };

  void handle(const LinkEvent& event);
  void handle(const Exited& event);
  void handle(const TreeEmpty& event);
  void handle(const Suspended& event);
  void handle(const Signalled& event);
  void handle(const FrontGone& event);
  void handle(const OwnerGone& event);

  void session_ended();
  void inherit(const Checkpoint& checkpoint);
  void wait();
  void begin_job();
  Environment environment() const;
  void hold();
  void end_job();
  void record();
  void give_up(const Failure& failure);
  void retract();
  void interrupt(int signal);
  void leave(Time until);
  void release(Time until);
  void await_release();

  Plan plan_;
  Step step_;
  Session session_;
  std::optional<Attempt> attempt_;
  std::optional<Election> election_;
  std::optional<Acquisition> acquisition_;
  std::optional<Job> job_;
  std::optional<Retraction> retraction_;
  std::optional<Heartbeat> heartbeat_;  // keeps an inherited session, whose tickets are unknown
  LeaseSpan lease_;                     // of the session that the tenure began in
  std::variant<Waiting, Holding, Recording, Retracting, Releasing> state_;
  Outcome outcome_;
  bool front_gone_ = false;
};

}  // namespace zklock::core
