// A waiter deletes any durable ticket in its way.
#include "core/queue/expiry.h"

namespace zklock::core {

ServerTime removable_from(const Entry& /*entry*/) { return ServerTime::min(); }

}  // namespace zklock::core
