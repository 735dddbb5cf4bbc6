// Runs on-follow for each leader that a candidate finds, until it has succeeded for that one.
#pragma once

#include "core/election/side_hook.h"
#include "core/queue/entry.h"

namespace zklock::core {

class Follower : Part {
 public:
  explicit Follower(const Part& call) : Part(call) {}

  // Outside a term, with the leader if that is known.
  void advance(const Entry* leader, bool may_start);
  SideHook& hook() { return hook_; }

 private:
  void ended(const std::optional<std::string>& failure);

  SideHook hook_{*this, Role::on_follow, std::bind_front(&Follower::ended, this)};
  std::optional<Token> followed_;
  int failures_ = 0;  // for that leader
  Time next_ = never;
};

}  // namespace zklock::core
