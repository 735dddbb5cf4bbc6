// The kernel resets a closed socket at the next byte that arrives, and the peer may then not read to the end.
#pragma once

#include <chrono>

#include "os/process/priority.h"

namespace zklock::os {

// For a process that is about to exit. Unless the peer has hung up, a child keeps the socket open until it
// has, or for so long.
void linger_over(int socket, std::chrono::seconds limit, const CallerPriority& priority) noexcept;

}  // namespace zklock::os
