// Only a choice makes a candidate give way.
#include "core/queue/rank.h"

namespace zklock::core {

Rank rank_of(const Entry& entry) { return {entry.chosen(), 0, 0, 0}; }

}  // namespace zklock::core
