// Everything before the job: keeps an attempt going through outages and lost sessions, shows who is in the
// way, and decides when waiting is over.
#pragma once

#include <optional>
#include <string>

#include "core/call/attempt.h"
#include "core/call/election.h"

namespace zklock::core {

class Acquisition {
 public:
  // The election is there only for a candidate.
  Acquisition(Step& step, Session& session, Client& zk, const Plan& plan, Neighbours& neighbours,
              Election* election);

  void suspended(bool stopped) { suspended_ = stopped; }
  // None while the wait goes on. Ending::acquired means that the job may start.
  std::optional<Outcome> advance();
  void take_down_line();

  // The present attempt, if there is a session for one. Dropping it leaves its tickets where they are.
  Attempt* attempt() { return attempt_ ? &*attempt_ : nullptr; }
  void drop_attempt();

  Time since() const { return arrival_.since; }
  Duration waited() const { return std::max(step_.now() - since(), Duration::zero()); }
  RunRecorder& runs() { return arrival_.runs; }
  Stake stake() const { return arrival_.stake; }

 private:
  void start_over();
  void renew_attempt();
  Task<> withdraw();
  Task<> show_aside(std::string reason);
  bool awaits(const Entry& holder) const;
  std::optional<Outcome> pursue();
  std::optional<Outcome> out_of_time();
  Duration time_to_connect() const;
  bool makes_headway();
  std::optional<Outcome> hopeless();
  const Entry* known_holder() const;
  Outcome busy(const Entry* holder) const;
  void tell(const Entry* holder);
  void look_on();
  void tell_of_outage();
  std::string situation(const Entry* holder) const;

  Step& step_;
  Session& session_;
  Client& zk_;
  const Plan& plan_;
  Neighbours& neighbours_;
  Election* election_;
  Time period_end_ = never;
  Arrival arrival_;
  std::optional<Attempt> attempt_;
  std::optional<Task<>> withdrawing_;
  std::optional<std::string> reason_aside_;  // as shown in this session
  std::optional<Task<>> standing_aside_;
  std::optional<Task<>> minding_last_term_;
  bool suspended_ = false;
  bool stepped_aside_ = false;
  const Position* last_look_ = nullptr;
  std::optional<Token> told_holder_;
  std::string shown_;
  std::optional<Task<>> hint_;
  std::optional<Time> hopeless_since_;
  bool outage_told_ = false;
  std::optional<Time> cut_off_since_;
};

}  // namespace zklock::core
