// The record by which a leader knows whom to fence. It is written before on-elect, and marked as ended after
// a successful on-demote. It is always of the latest term.
#pragma once

#include <optional>

#include "core/call/job.h"
#include "core/lock/entry.h"
#include "core/session/client.h"

namespace zklock::core {

// Opens a term: fences the last one if need be, records this one, and only then begins the job.
class Term {
 public:
  Term(Step& step, Client& zk, const Plan& plan, Job& job, const Entry& ticket);

  void advance();
  // Whether the record stands for an earlier term of this candidate as well, which only on-demote can end.
  bool carries_debt() const { return carries_debt_; }
  // The last term, if this one may not follow it.
  const std::optional<Token>& barred_by() const { return barred_by_; }

 private:
  Task<> record(Entry ticket);
  Task<> deal_with(TermRecord last);

  Step& step_;
  Client& zk_;
  const Plan& plan_;
  Job& job_;
  bool carries_debt_ = false;
  bool last_is_known_ = false;
  std::optional<Token> barred_by_;
  std::optional<Task<>> recording_;
};

}  // namespace zklock::core
