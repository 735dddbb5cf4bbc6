// The invariants of steps under a hold.
#pragma once

#include "core/plan/plan.h"
#include "history.h"

namespace zklock::sim {

// The command of that host has started, with that token and slot. Returns the path of its ticket.
std::string judge_step_start(const History& history, int host, const core::Plan& plan, core::Token token,
                             const std::string& slot, const Znodes& truth);

// A step's ticket is about to be deleted. Returns whether by force, when nothing is promised.
bool judge_step_deletion(History& history, const Change& change, ServerTime clock, const Znodes& truth);

// While no outage is long, a hold is far from expiring for as long as it has a step.
void require_holds_renewed(const History& history);

}  // namespace zklock::sim
