// What one keeper of a candidate passes on to the next. It is kept in shared memory, so it has no text.
#pragma once

#include "core/machine/outcome.h"
#include "core/plan/stop_reason.h"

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

struct Past {
  bool has_stood = false;  // under an earlier keeper
  int failed_terms = 0;    // in a row
  bool healthy = false;
  bool evicted = false;
  std::optional<Token> barred_by;  // the term that it may not follow
  std::optional<Token> term_of_former_self;
  std::optional<Debt> debt;
};

}  // namespace zklock::core
