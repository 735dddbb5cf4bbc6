// A job starts under a ticket that still counts as waiting.
#include "core/hold/durable_hold.h"

namespace zklock::core {

Task<> DurableHold::begin(Tickets& tickets) {
  stake_ = Stake::hold;
  taken(tickets, tickets.own(), step_.now());
  co_return Done{};
}

}  // namespace zklock::core
