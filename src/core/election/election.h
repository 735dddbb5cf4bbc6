// What a candidate does outside its terms: it decides whether to stand, follows the leader, and tells its
// role. One of these lasts for one term at most; the front starts a new keeper for the next.
#pragma once

#include "core/election/follower.h"
#include "core/election/health.h"
#include "core/election/last_term.h"
#include "core/queue/position.h"

namespace zklock::core {

class Election : Part {
 public:
  // The failure is the last keeper's message: why its term failed, or could not begin.
  Election(const Part& call, const Past& past, const std::string& failure, Demotion& demotion)
      : Part(call), past_(past), failure_(failure), demotion_(demotion) {}

  LastTerm& last_term() { return last_term_; }
  const LastTerm& last_term() const { return last_term_; }
  Health& health() { return health_; }
  bool has_stood() const { return past_.has_stood; }
  void exited(const Exited& event);
  // Kills the check and any on-follow.
  void withdraw();

  // Outside a term, with its position if it is connected and has one.
  void look_on(const Position* position);
  bool following() { return follower_.hook().running(); }

  bool may_stand();
  bool may_begin_term() { return !following() && last_term_.looked() && !last_term_.obstacle(); }
  // Why it does not, unless that is only for a moment.
  std::optional<std::string> reason_aside() const;

  // Tells the service manager, stderr and the log, if it is news.
  void announce(const std::string& role);

 private:
  void tell_role(const Position* position, const Entry* leader);
  void tell_manager(const std::string& text);
  void log(const std::string& role);

  const Past& past_;
  const std::string& failure_;
  Demotion& demotion_;
  LastTerm last_term_{*this, past_, failure_, demotion_};
  Health health_{*this, past_.healthy};
  Follower follower_{*this};
  Time backs_off_until_ = step_.now() + back_off(past_.failed_terms);
  // Were an evicted leader back at once, its priority could get it the lead again.
  Time yields_until_ = step_.now() + (past_.evicted ? plan_.session.timeout : Duration::zero());
  std::string announced_;
  std::string logged_;
};

}  // namespace zklock::core
