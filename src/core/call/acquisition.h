// Everything before the tenure: keeps a claim going through outages and lost sessions, shows who is in the
// way, and decides when waiting is over.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "core/call/attempt.h"
#include "core/call/election.h"

namespace zklock::core {

class Acquisition {
 public:
  struct Pending {};
  struct Granted {};
  using Verdict = std::variant<Pending, Granted, Failure>;

  // The campaign is there only for a candidate.
  Acquisition(Step& step, Session& session, const Plan& plan, std::optional<Attempt>& attempt,
              std::optional<Election>& election);

  void suspended(bool stopped) { suspended_ = stopped; }
  void session_ended();
  Verdict advance();

  // Takes down the live line.
  void leave();
  Time since() const { return since_; }
  const Arrival& arrival() const { return arrival_; }

 private:
  bool wants_ticket();
  void start_over();
  Verdict pursue();
  std::optional<Failure> out_of_time();
  std::optional<Failure> hopeless();
  const Entry* known_holder() const;
  Failure busy(const Entry* holder) const;
  void tell(const Entry* holder);
  void tell_role(const Entry* leader);
  std::string situation(const Entry* holder) const;

  Step& step_;
  Session& session_;
  const Plan& plan_;
  std::optional<Attempt>& attempt_;
  std::optional<Election>& election_;
  Time since_;
  Arrival arrival_;
  bool suspended_ = false;
  bool stepped_aside_ = false;
  const Position* last_look_ = nullptr;
  std::optional<Token> told_holder_;
  std::string shown_;
  bool hinted_ = false;
  std::optional<Time> hopeless_since_;
  bool outage_told_ = false;
  std::optional<Time> cut_off_since_;
};

}  // namespace zklock::core
