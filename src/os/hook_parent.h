// A process between the keeper and a hook that may have to be killed on its own. As the hook's subreaper it
// can end all that the hook has started, and nothing else.
#pragma once

#include <csignal>
#include <functional>

#include "os/tree.h"

namespace zklock::os {

// Tells that process to kill.
inline constexpr int hook_parents_signal = SIGTERM;

// Forks, and returns in the child. This process then ends as the child does, leaving alone what that has
// left; or, when told to kill, once all is dead or it has reported what is not.
void become_hook_parent(const std::function<void(const Survivor&)>& report);

}  // namespace zklock::os
