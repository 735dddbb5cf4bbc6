// A caller with a priority does not tell those ahead.
#include "core/queue/rank.h"

namespace zklock::core {

Newcomer first_to_overtake(const Queue& /*queue*/) { return {}; }

}  // namespace zklock::core
