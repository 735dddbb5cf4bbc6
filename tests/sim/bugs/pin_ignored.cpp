// Later callers take a slot that a pinned one is waiting for.
#include "core/queue/queue.h"

namespace zklock::core {

std::set<std::size_t> pins_ahead(const Queue& /*queue*/, const Ticket& /*own*/) { return {}; }

}  // namespace zklock::core
