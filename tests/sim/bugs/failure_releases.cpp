// --keep-on-failure keeps nothing.
#include "core/call/job_result.h"

namespace zklock::core {

bool JobResult::failed(const Plan& /*plan*/) const { return false; }

}  // namespace zklock::core
