// The job is over when the command is, whatever it has left.
#include "core/call/job.h"

namespace zklock::core {

void Job::command_exited(const Exit& exit) {
  command_alive_ = false;
  command_exit_ = exit;
  if (!serving()) return;
  finished_unasked_ = true;
  reason_ = StopReason::finished;
  if (plan_.hooks.on_demote) return end_tree(false);
  state_ = Over{};
}

}  // namespace zklock::core
