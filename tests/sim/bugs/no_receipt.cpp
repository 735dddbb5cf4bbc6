// acquire leaves no receipt.
#include "core/hold/ephemeral_hold.h"

namespace zklock::core {

Task<> EphemeralHold::leave_receipt(Token /*token*/) { co_return Done{}; }

}  // namespace zklock::core
