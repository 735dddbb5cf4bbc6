#include "core/election/follower.h"

namespace zklock::core {

void Follower::advance(const Entry* leader, bool may_start) {
  hook_.advance();
  // Leaders that came and went during a slow on-follow are passed over.
  if (leader == nullptr || hook_.running() || !may_start || !plan_.hooks.on_follow) return;
  if (std::exchange(followed_, leader->token()) != leader->token()) {
    failures_ = 0;
    next_ = step_.now();
  }
  if (!step_.wait_until(next_)) return;
  next_ = never;
  const bool former_self = has_id(*leader, plan_.id()) && leader->info.host == plan_.info.host &&
                           (!leader->info.machine || leader->info.machine == plan_.info.machine);
  hook_.start({{"ZKLOCK_LEADER", leader->info.id.value_or("").substr(0, longest_name)},
               {"ZKLOCK_TOKEN", std::to_string(leader->token())},
               {"ZKLOCK_REASON", "following"},
               {"ZKLOCK_FORMER_SELF", former_self ? "1" : ""}});
}

void Follower::ended(const std::optional<std::string>& failure) {
  if (failure) next_ = hook_.retry("on-follow", *failure, ++failures_);
}

}  // namespace zklock::core
