// A leader is ready as soon as it is elected.
#include "core/call/job.h"

namespace zklock::core {

Phase Job::phase() const { return result_.begun ? Phase::ready : Phase::standing; }

}  // namespace zklock::core
