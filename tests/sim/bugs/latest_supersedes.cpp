// The later arrival wins, whatever its order.
#include "core/lock/order.h"

namespace zklock::core {

bool gives_way(const Entry& own, const Entry& rival, bool /*force*/) { return rival.token() > own.token(); }

}  // namespace zklock::core
