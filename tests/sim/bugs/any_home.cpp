// A ticket's name does not tell where its slots are.
#include "core/lock/home.h"

namespace zklock::core {

std::string home_digest(const LockPlan& /*plan*/) { return {}; }

}  // namespace zklock::core
