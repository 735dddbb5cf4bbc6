// A waiter whose turn has come does not look behind it.
#include "core/queue/rank.h"

namespace zklock::core {

bool is_outranked(const Waiters& /*waiters*/, const Ticket& /*own*/) { return false; }

}  // namespace zklock::core
