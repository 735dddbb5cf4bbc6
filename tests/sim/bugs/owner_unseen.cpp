// The name of a ticket does not show its owner.
#include "core/schema/ticket.h"

namespace zklock::core {

std::string digest_of(std::string_view /*text*/) { return {}; }

}  // namespace zklock::core
