// A wait that is probably a mistake says so, in one line, and goes on: what looks like one may be meant.
#pragma once

#include "core/call/neighbours.h"
#include "core/call/plan.h"
#include "core/session/client.h"

namespace zklock::core {

// For a position that has been blocked for a while. It costs one read.
Task<> hint_at_mistakes(Step& step, Client& zk, const Plan& plan, Neighbours& neighbours, std::string name,
                        Ticket head);

}  // namespace zklock::core
