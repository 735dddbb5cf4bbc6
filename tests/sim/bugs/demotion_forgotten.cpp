// A failed on-demote is reported, and that is all.
#include "core/call/call.h"

namespace zklock::core {

void Call::take_on_debt() {}

}  // namespace zklock::core
