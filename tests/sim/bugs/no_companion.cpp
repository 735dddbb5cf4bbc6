// A durable ticket has no companion.
#include "core/hold/durable_hold.h"

namespace zklock::core {

Task<> DurableHold::make_companion(std::string /*id*/) { co_return Done{}; }

}  // namespace zklock::core
