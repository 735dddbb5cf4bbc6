// A tree is taken to have ended as soon as it is to.
#include "core/call/job.h"

namespace zklock::core {

void Job::end_tree(bool /*at_once*/) { demote(); }

}  // namespace zklock::core
