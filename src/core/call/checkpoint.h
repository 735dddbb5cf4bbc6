// Where a call stands. The keeper copies it to memory that it shares with the front after every step, so that
// the front knows how the call ended, and another keeper can finish up if this one is killed.
#pragma once

#include "core/call/stop_reason.h"
#include "core/lock/give_back.h"
#include "core/machine/outcome.h"
#include "core/session/lease.h"

namespace zklock::core {

// An on-demote that is owed.
struct Debt {
  Token token = 0;  // of its term
  StopReason reason = StopReason::none;
  int failures = 0;
  Time next_try;
  bool paid = false;
  std::optional<Exit> then_exit;  // if the candidacy is over, as its command has ended by itself
};

// What one keeper of a candidate passes on to the next.
struct Past {
  int failed_terms = 0;  // in a row
  bool healthy = false;
  bool evicted = false;
  std::optional<Token> barred_by;  // the term that it may not follow
  std::optional<Token> term_of_former_self;
  std::optional<Debt> debt;
};

struct Checkpoint {
  bool has_session = false;
  bool has_tree = false;  // something may be running under the lock
  bool owes_demote = false;
  bool free_of_debt = false;   // it is a term, and does not take over an unclean one of the same candidate
  bool term_is_clean = false;  // it has left nothing to fence
  LeaseSpan session;
  LeaseSpan lease;  // of the job

  // Of durable tickets.
  std::uint64_t call = 0;  // the seed that their ids come from
  Stake stake = Stake::nothing;
  bool keeps_hold = false;

  // The outcome, but for its message, which has any length and so is passed on beside this.
  bool decided = false;  // else the lock is simply lost if the keeper is
  Ending ending = Ending::done;
  Exit exit;
  Hold hold;

  bool cut_short = false;    // the command had no chance to tidy the terminal
  bool stand_again = false;  // a term has ended, but not the candidacy
  bool finished = false;     // the keeper has nothing left to do
  Past past;

  Outcome outcome(std::string message) const { return {ending, std::move(message), exit, hold}; }
  void decide(const Outcome& outcome) {
    decided = true;
    ending = outcome.ending;
    exit = outcome.exit;
  }
};

}  // namespace zklock::core
