// Who leads next. The queue stays in order of arrival: a candidate whose turn has come looks at those behind
// it, and goes to the back if one is better. The best never does, so its turn comes.
#pragma once

#include <optional>
#include <string>

#include "core/plan/plan.h"
#include "core/queue/view.h"

namespace zklock::core {

// Whether it may give way once more, having done so that many times since it last saw a leader. A better one
// that keeps coming back without ever leading must not keep all the others from it.
bool may_give_way(int times);

// The caller that the holder of that ticket is to give way to, if any.
Task<std::optional<Entry>> find_better(Client& zk, const Plan& plan, Entry holder, int times);

// Lets status list a candidate that does not stand, until its session ends.
Task<> stand_aside(Client& zk, const Plan& plan, std::string id, std::string reason);

}  // namespace zklock::core
