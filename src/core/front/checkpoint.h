// Where a call stands. The keeper copies it to memory that it shares with the front after every step, so that
// the front knows how the call ended, and another keeper can finish up if this one is killed.
#pragma once

#include "core/election/past.h"
#include "core/hold/hold.h"

namespace zklock::core {

struct Checkpoint {
  bool has_session = false;
  bool has_tree = false;  // something may be running under the lock
  bool owes_demote = false;
  bool free_of_debt = false;   // it is a term, and does not take over an unclean one of the same candidate
  bool term_is_clean = false;  // it has left nothing to fence
  LeaseSpan session;
  LeaseSpan lease;  // of the job

  // For the release.
  std::uint64_t call = 0;  // the seed that the ids of its tickets come from
  Stake stake = Stake::nothing;
  bool keeps_hold = false;

  // The outcome, but for its message, which has any length and so is passed on beside this.
  bool decided = false;  // else the lock is simply lost if the keeper is
  Ending ending = Ending::done;
  Exit exit;
  Tally tally;

  bool cut_short = false;    // the command had no chance to tidy the terminal
  bool stand_again = false;  // a term has ended, but not the candidacy
  bool finished = false;     // the keeper has nothing left to do
  Past past;

  Outcome outcome(std::string message) const { return {ending, std::move(message), exit, tally}; }
  void decide(const Outcome& outcome) {
    decided = true;
    ending = outcome.ending;
    exit = outcome.exit;
  }
};

// What a keeper is told of those before it. For the first, it is empty.
struct Legacy {
  Past past;
  std::string message;                  // of the last one's outcome
  std::optional<Checkpoint> inherited;  // if this one only finishes up for that, which was killed
};

}  // namespace zklock::core
