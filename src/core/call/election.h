// What a candidate does outside its terms: it decides whether to stand, follows the leader, and tells its
// role. One of these lasts for one term at most; the front starts a new keeper for the next.
#pragma once

#include <optional>
#include <string>

#include "core/call/follower.h"
#include "core/call/health.h"
#include "core/call/last_term.h"
#include "core/lock/position.h"

namespace zklock::core {

class Election {
 public:
  Election(Step& step, Client& zk, const Plan& plan, Demotion& demotion, Neighbours& neighbours);

  LastTerm& last_term() { return last_term_; }
  const LastTerm& last_term() const { return last_term_; }
  Health& health() { return health_; }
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

  // Tells the service manager and stderr, if it is news.
  void announce(const std::string& role);

 private:
  void tell_role(const Position* position, const Entry* leader);
  void tell_manager(const std::string& text);
  void log(const std::string& role);

  Step& step_;
  const Plan& plan_;
  Demotion& demotion_;
  LastTerm last_term_;
  Health health_;
  Follower follower_;
  Time backs_off_until_;
  Time yields_until_;
  std::string announced_;
  std::string logged_;
};

}  // namespace zklock::core
