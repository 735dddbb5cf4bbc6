// evict adds nothing to the history.
#include "core/records/evictions.h"

namespace zklock::core {

bool is_worth_keeping(const Entry& /*holder*/, const StopRequest& /*request*/) { return false; }

}  // namespace zklock::core
