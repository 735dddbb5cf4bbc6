// Nothing would kill the tree of a keeper that is stuck.
#include "core/call/job.h"

namespace zklock::core {

Time Job::kill_time() const { return never; }

}  // namespace zklock::core
