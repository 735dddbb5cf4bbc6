// The machine that a keeper runs, for a lock, a term or an acquire alike: wait, hold, record, release.
#pragma once

#include <optional>
#include <span>
#include <variant>

#include "core/campaign.h"
#include "core/claim.h"
#include "core/retraction.h"
#include "core/tenure.h"
#include "core/waiter.h"

namespace zklock::core {

class Contender {
 public:
  Contender(Plan plan, Time now);
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;

  // The time must be read after the events were gathered.
  Step step(Time now, std::span<const Event> events);

  // To be put in place before the actions of a step are carried out.
  Guard guard() const { return tenure_ ? tenure_->guard() : Guard{}; }
  Estate estate() const;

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
  void inherit(const Estate& estate);
  void wait();
  void begin_tenure();
  Environment environment() const;
  void hold();
  void end_tenure();
  void record();
  void give_up(const Failure& failure);
  void retract();
  void interrupt(int signal);
  void leave(Time until);
  void release(Time until);
  void await_release();

  Plan plan_;
  Agenda agenda_;
  Session session_;
  std::optional<Claim> claim_;
  std::optional<Campaign> campaign_;
  std::optional<Waiter> waiter_;
  std::optional<Tenure> tenure_;
  std::optional<Retraction> retraction_;
  std::optional<Heartbeat> vigil_;  // keeps an inherited session, whose tickets are unknown
  LeaseSpan lease_;                 // of the session that the tenure began in
  std::variant<Waiting, Holding, Recording, Retracting, Releasing> state_;
  Outcome outcome_;
  bool front_gone_ = false;
};

}  // namespace zklock::core
