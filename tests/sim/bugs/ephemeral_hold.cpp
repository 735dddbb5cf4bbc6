// The ticket of --persist goes with its session.
#include "core/queue/join.h"

namespace zklock::core {

NodeKind ticket_kind(const TicketInfo& /*info*/) { return NodeKind::ticket; }

}  // namespace zklock::core
