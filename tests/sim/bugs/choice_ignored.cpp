// evict --to counts for nothing.
#include "core/queue/rank.h"

namespace zklock::core {

Rank rank_of(const Entry& entry) { return {false, entry.priority(), ~entry.seniority(), 0}; }

}  // namespace zklock::core
