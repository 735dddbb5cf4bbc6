// Runs on-follow for each leader that a candidate finds, until it has succeeded for that one.
#pragma once

#include "core/call/side_hook.h"
#include "core/lock/entry.h"

namespace zklock::core {

class Follower {
 public:
  Follower(Step& step, const Plan& plan);

  // Outside a term, with the leader if that is known.
  void advance(const Entry* leader, bool may_start);
  SideHook& hook() { return hook_; }

 private:
  void ended(const std::optional<std::string>& failure);

  Step& step_;
  const Plan& plan_;
  SideHook hook_;
  std::optional<Token> followed_;
  int failures_ = 0;  // for that leader
  Time next_ = never;
};

}  // namespace zklock::core
