// The answer to an earlier EndTree passes for that to one of this step.
#include "core/call/job.h"

namespace zklock::core {

void Job::tree_emptied() {
  if (const auto* demoting = std::get_if<Demoting>(&state_)) {
    if (demoting->until == never) state_ = Over{};
  } else if (!over()) {
    demote();
  }
}

}  // namespace zklock::core
