// What the last term still asks of a candidate outside its own: to stay out while that bars it, to take up
// the on-demote that a former self has left owed, and to record that a debt is paid.
#pragma once

#include "core/election/demotion.h"
#include "core/schema/terms.h"

namespace zklock::core {

class LastTerm : Part {
 public:
  // The failure is the last keeper's message.
  LastTerm(const Part& call, const Past& past, const std::string& failure, Demotion& demotion)
      : Part(call), past_(past), failure_(failure), demotion_(demotion) {}

  // To be started afresh with each attempt.
  Task<> mind();

  // Until then no term may begin.
  bool looked() const { return looked_; }
  // Why the candidate may not stand.
  std::optional<std::string> obstacle() const;
  const std::optional<Token>& of_former_self() const { return of_former_self_; }
  // That of a command which had ended by itself, once its on-demote has succeeded.
  const std::optional<Exit>& exit() const { return exit_; }

 private:
  Task<> look_for_former_self();
  Task<> await_clearance();
  Task<> settle_debt();
  Task<bool> takes_up(TermRecord term);

  const Past& past_;
  const std::string& failure_;
  Demotion& demotion_;
  std::string path_ = plan_.layout.term(plan_.name());
  bool looked_ = past_.has_stood || !plan_.hooks.on_demote;
  std::optional<Token> barred_by_ = past_.barred_by;
  std::optional<Token> of_former_self_ = past_.term_of_former_self;
  std::optional<Exit> exit_;
};

}  // namespace zklock::core
