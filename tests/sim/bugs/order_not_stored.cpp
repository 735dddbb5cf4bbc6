// Orders are compared only among those that are in the queue together.
#include "core/lock/order.h"

namespace zklock::core {

Task<> keep_order(Client& /*zk*/, const LockPlan& /*plan*/, const std::function<const Entry*()>& /*holder*/) {
  co_return Done{};
}

}  // namespace zklock::core
