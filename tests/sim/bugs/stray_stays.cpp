// A ticket that went with a handshake which was given up is left to expire.
#include "core/call/attempt.h"

namespace zklock::core {

Task<> Attempt::delete_stray(std::string /*path*/) { co_return Done{}; }

}  // namespace zklock::core
