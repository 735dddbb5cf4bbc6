// Whether this process could kill what it starts. It may not kill one that has become another user.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

namespace zklock::os {

// False if it may kill anybody's processes, or none of its descendants can change user.
bool may_start_unkillable();

// The other user whom that program would run as, if it is set-user-ID. It is looked for as exec would.
std::optional<uid_t> changes_user_to(const std::string& program);

// False also for a process that has gone.
bool refuses_signals(pid_t pid);

}  // namespace zklock::os
