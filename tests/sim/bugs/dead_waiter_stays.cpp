// Nobody deletes the durable ticket of a waiter that has died.
#include "core/queue/expiry.h"

namespace zklock::core {

ServerTime removable_from(const Entry& entry) {
  return entry.at_rest() || entry.out_of_touch ? entry.expires().value_or(ServerTime::max())
                                               : ServerTime::max();
}

}  // namespace zklock::core
