// The opening of a term. It reads the record of the last one, has that fenced if need be, and records this
// one. The Job asks it what comes next, and begins only then.
#pragma once

#include "core/plan/part.h"
#include "core/queue/entry.h"
#include "core/schema/terms.h"

namespace zklock::core {

class Term : Part {
 public:
  Term(const Part& call, const Entry& ticket) : Part(call), recording_(record(ticket)) {}

  struct Wait {};
  struct Begin {};
  // A TermRecord is to be fenced; a Problem, which has been reported, means that there is no term.
  using Next = std::variant<Wait, TermRecord, Begin, Problem>;
  // It is idle if nothing runs; so after a fence, once that has succeeded.
  Next advance(bool idle);
  void cancel() { recording_.reset(); }

  // Whether the record stands for an earlier term of this candidate as well, which only on-demote can end.
  bool carries_debt() const { return carries_debt_; }
  // The last term, if this one may not follow it.
  const std::optional<Token>& barred_by() const { return barred_by_; }

 private:
  Task<> record(Entry ticket);
  Task<> deal_with(TermRecord last);

  std::optional<TermRecord> to_fence_;
  bool fencing_ = false;
  bool carries_debt_ = false;
  bool last_is_known_ = false;
  std::optional<Token> barred_by_;
  std::optional<Task<>> recording_;
};

}  // namespace zklock::core
