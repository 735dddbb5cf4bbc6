// What on-elect has left is ended with the command.
#include "core/call/job.h"

namespace zklock::core {

void Job::electing_ended(const Exited& event) {
  if (!event.exit.success()) complain(event.role, "failed");
  if (result_.reason != StopReason::none) return end_tree(false);
  if (event.role == Role::on_elect) return run();
  state_ = Opening{};
}

}  // namespace zklock::core
