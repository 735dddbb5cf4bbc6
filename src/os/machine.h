// What tells this machine from another with the same host name. Both are texts to be compared, and no more.
#pragma once

#include <string>

namespace zklock::os {

// Equal only where a process's number means the same: in one boot, and one PID namespace.
std::string pid_space();

// It lasts through a reboot where the machine has a network card of its own, whose address a clone cannot
// share. A container is a machine of its own.
std::string machine_identity();

}  // namespace zklock::os
