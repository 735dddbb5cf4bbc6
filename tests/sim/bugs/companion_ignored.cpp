// A ticket is broken without a look for its companion.
#include "core/queue/expiry.h"

namespace zklock::core {

Task<bool> misses_keeper(Client& /*zk*/, Entry entry, bool /*watch*/) {
  co_return entry.info.durable && !entry.at_rest();
}

}  // namespace zklock::core
