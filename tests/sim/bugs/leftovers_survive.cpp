// --leftovers kill is ignored.
#include "core/call/job.h"

namespace zklock::core {

void Job::command_exited(const Exit& exit) {
  command_alive_ = false;
  result_.command_exit = exit;
  if (!std::holds_alternative<Running>(state_)) return;
  result_.finished_unasked = result_.reason == StopReason::none;
  result_.reason = std::max(result_.reason, StopReason::finished);
  if (!result_.finished_unasked || exit.signal != 0 || plan_.hooks.on_demote) return end_tree(false);
  if (plan_.leftovers != Leftovers::kill) return step_.add(EndTree{});
  state_ = Over{};
}

}  // namespace zklock::core
