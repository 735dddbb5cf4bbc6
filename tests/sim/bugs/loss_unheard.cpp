// An owner takes a new hold without a look for a lost one.
#include "core/hold/owned_hold.h"

namespace zklock::core {

Task<> OwnedHold::vet(const Tickets& /*tickets*/) { co_return Done{}; }

}  // namespace zklock::core
