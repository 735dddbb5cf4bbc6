// acquire renews a hold that has been evicted, and that stays only for its steps.
#include "core/queue/expiry.h"
#include "core/queue/position.h"

namespace zklock::core {

bool Position::renews(const Entry* hold) const {
  return hold != nullptr && find_twin(queue_, own().ticket) != nullptr &&
         hold->in_state(HoldState::acquired) && removable_from(*hold) > own().stat.created;
}

}  // namespace zklock::core
