// The referee's part for durable tickets: who may delete one and when, what an owner may have, and what may
// stay.
#pragma once

#include "core/plan/plan.h"
#include "history.h"

namespace zklock::sim {

// Before the deletion is applied to the truth.
void judge_deletion(History& history, const Change& change, ServerTime clock, const Znodes& truth);

// An acquire has marked its ticket, or renewed its owner's, and may print that token.
void judge_grant(const History& history, const core::Plan& plan, core::Token token,
                 const std::optional<std::size_t>& slot);

// No owner gets a new hold while the loss of an earlier one is unacknowledged.
void judge_receipt(History& history, const Change& change, const std::map<int, const core::Plan*>& plans);

// Once every hold has ended.
void require_nothing_stays(const History& history, const Znodes& truth);

bool present(const TicketLife& ticket);
bool at_rest(const TicketLife& ticket);

}  // namespace zklock::sim
