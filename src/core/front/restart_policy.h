// What the front does when a keeper has ended: exit, start another for the next term, or have another take
// over from one that was killed. It writes the legacy for whichever keeper comes next.
#pragma once

#include "core/front/checkpoint.h"

namespace zklock::core {

class RestartPolicy {
 public:
  // The checkpoint is the one that the keepers write.
  RestartPolicy(const Plan& plan, Legacy& legacy, Checkpoint& checkpoint)
      : plan_(plan), legacy_(legacy), checkpoint_(checkpoint) {}

  void signalled(const Signalled& event);
  // To be told to each new keeper, as the last may have been past hearing it; or 0.
  int ending_signal() const { return ending_signal_; }

  // The keeper of an acquire has the lock. Returns the outcome, unless the token is not to be printed.
  std::optional<Outcome> granted();
  void cannot_print_token();

  struct Next {
    bool starts_keeper = false;
    bool kills_tree = false;  // while that keeper holds the lock, until it hears TreeEmpty
    bool restores_terminal = false;
    std::string message;
  };
  // The signal is the one that it died of, or 0, and the message that of its outcome.
  Next keeper_ended(int signal, std::string message);

  // Once no keeper is to start, or a token has been printed.
  const Outcome& outcome() const { return *outcome_; }

 private:
  Next take_over(int signal);

  const Plan& plan_;
  Legacy& legacy_;
  Checkpoint& checkpoint_;
  int ending_signal_ = 0;
  bool crashed_ = false;  // a keeper gave up by itself, which another term would not mend
  std::optional<Outcome> outcome_;
};

}  // namespace zklock::core
