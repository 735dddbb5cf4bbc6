// --leftovers kill is ignored.
#include "core/call/job.h"

namespace zklock::core {

void Job::command_exited(const Exit& exit) {
  command_alive_ = false;
  command_exit_ = exit;
  if (!std::holds_alternative<Running>(state_)) return;
  finished_unasked_ = reason_ == StopReason::none;
  reason_ = std::max(reason_, StopReason::finished);
  if (!finished_unasked_ || exit.signal != 0 || plan_.hooks.on_demote) return end_tree(false);
  if (plan_.leftovers != Leftovers::kill) return step_.add(EndTree{});
  state_ = Over{};
}

}  // namespace zklock::core
