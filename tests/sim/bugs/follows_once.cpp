// A failed on-follow is left at that.
#include "core/election/follower.h"

namespace zklock::core {

void Follower::ended(const std::optional<std::string>& /*failure*/) {}

}  // namespace zklock::core
