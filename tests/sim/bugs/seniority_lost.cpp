// A waiter that gives way goes behind its equals too.
#include "core/queue/rank.h"

namespace zklock::core {

Rank rank_of(const Ticket& ticket) { return {false, ticket.priority, 0, -ticket.sequence}; }

}  // namespace zklock::core
