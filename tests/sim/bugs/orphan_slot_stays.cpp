// A slot whose ticket is gone counts as taken.
#include "core/hold/slot.h"

namespace zklock::core {

Task<> clear_if_orphaned(Client& /*zk*/, const Plan& /*plan*/, std::string /*path*/) { co_return Done{}; }

}  // namespace zklock::core
