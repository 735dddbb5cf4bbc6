#include "core/plan/leaving.h"

namespace zklock::core {

void Leaving::allow_more(bool unlimited) {
  until_ = unlimited && !hurried_ ? never : std::max(until_, step_.now() + parting / 4);
  session_.hurry_for(until_);
}

void Leaving::hurry() {
  until_ = std::min(until_, step_.now() + parting);
  hurried_ = true;
}

Task<std::optional<std::string>> Leaving::attend(Task<> task, bool needs_ticket) {
  const auto lost = [&] { return needs_ticket && !has_ticket(); };
  co_await zk_.until(
      [&] { return task.done() || lost() || time_is_up() || (until_ == never && session_.no_progress()); });
  if (!task.done()) co_return std::string(lost() ? "the lock was lost first" : "ZooKeeper does not answer");
  co_return task.outcome() ? std::optional(task.outcome()->message) : std::nullopt;
}

}  // namespace zklock::core
