// An owner takes a new hold without a look for a lost one.
#include "core/call/attempt.h"

namespace zklock::core {

Task<> Attempt::hear_of_losses() {
  clear_of_losses_ = true;
  co_return Done{};
}

}  // namespace zklock::core
