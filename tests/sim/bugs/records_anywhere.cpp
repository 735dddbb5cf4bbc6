// A caller from another root does not look for the records of the lock.
#include "core/records/home.h"

namespace zklock::core {

Task<> claim_home(Client& /*zk*/, const Plan& /*plan*/, const std::function<bool()>& /*admitted*/) {
  co_return Done{};
}

}  // namespace zklock::core
