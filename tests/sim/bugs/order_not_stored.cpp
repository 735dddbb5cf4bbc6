// Orders are compared only among those that are in the queue together.
#include "core/records/order.h"

namespace zklock::core {

Task<> keep_order(Client& /*zk*/, const Plan& /*plan*/, InTurn /*holder*/) { co_return Done{}; }

}  // namespace zklock::core
