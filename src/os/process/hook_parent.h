// A process between the keeper and a hook. As the hook's subreaper it keeps all that the hook has started
// apart from the rest, so that this can be killed on its own, or spared.
#pragma once

#include <csignal>
#include <functional>

#include "os/process/tree.h"

namespace zklock::os {

// Tells that process to kill.
inline constexpr int hook_parents_signal = SIGTERM;

// Forks, and returns in the child. This process then ends as the child does, leaving alone what that has
// left; or, when told to kill, once all is dead or it has reported what is not.
void become_hook_parent(const std::function<void(const Survivor&)>& report);

// Forks, and returns in the child. This process reports the child's wait status when it ends, sends SIGCHLD
// to its own parent, and stays for as long as anything that the child has left.
void become_lingering_parent(const std::function<void(int)>& report);

}  // namespace zklock::os
