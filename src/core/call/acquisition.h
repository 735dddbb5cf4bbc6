// Everything before the job: keeps an attempt going through outages and lost sessions, and decides when
// waiting is over.
#pragma once

#include "core/call/attempt.h"
#include "core/call/commentary.h"
#include "core/election/election.h"

namespace zklock::core {

class Acquisition : Part {
 public:
  // The election is there only for a candidate.
  Acquisition(const Part& call, Hold& hold, RunRecorder& runs, Election* election);

  void suspended(bool stopped) { suspended_ = stopped; }
  // None while the wait goes on. Ending::acquired means that the job may start.
  std::optional<Outcome> advance();
  void take_down_line() { commentary_.take_down_line(); }

  // The present attempt, if there is a session for one. Dropping it leaves its tickets where they are.
  Attempt* attempt() { return attempt_ ? &*attempt_ : nullptr; }
  void drop_attempt();

  Time since() const { return arrival_.since; }
  Duration waited() const { return std::max(step_.now() - since(), Duration::zero()); }

 private:
  void start_over();
  void renew_attempt();
  Task<> show_aside(std::string reason);
  bool awaits(const Entry& holder) const;
  std::optional<Outcome> pursue();
  std::optional<Outcome> out_of_time();
  bool makes_headway();
  std::optional<Outcome> hopeless();
  const Position& position() const { return attempt_->tickets().last(); }
  const Position* known_position() const { return attempt_ && session_.connected() ? &position() : nullptr; }
  const Entry* known_holder() const { return known_position() != nullptr ? position().head() : nullptr; }
  Outcome busy(const Entry* holder) const;
  void look_on();

  Hold& hold_;
  RunRecorder& runs_;
  Election* election_;
  Time period_end_ = never;
  Arrival arrival_;
  std::optional<Attempt> attempt_;
  std::optional<Task<>> withdrawing_;
  std::optional<std::string> reason_aside_;  // as shown in this session
  std::optional<Task<>> showing_aside_;
  std::optional<Task<>> minding_last_term_;
  bool suspended_ = false;
  bool stepped_aside_ = false;
  const Position* last_look_ = nullptr;
  std::optional<Time> hopeless_since_;
  Commentary commentary_{*this, since()};
};

}  // namespace zklock::core
