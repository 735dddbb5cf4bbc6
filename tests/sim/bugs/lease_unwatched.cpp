// A job goes on when its lease runs short.
#include "core/call/job.h"

namespace zklock::core {

void Job::watch_lease() {}

}  // namespace zklock::core
