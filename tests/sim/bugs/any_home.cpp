// A ticket's name does not tell where its slots are.
#include "core/queue/join.h"

namespace zklock::core {

std::string home_digest(const Plan& /*plan*/) { return {}; }

}  // namespace zklock::core
