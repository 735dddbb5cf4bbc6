// A holder whose lease is always too old keeps waiting for a better one.
#include "core/call/attempt.h"

namespace zklock::core {

void Attempt::give_up_if_lease_stays_stale() {}

}  // namespace zklock::core
