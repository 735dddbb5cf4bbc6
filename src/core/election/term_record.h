// The record of an election's latest term, by which a leader knows whom to fence: who may follow it, and how
// its end is stored.
#pragma once

#include "core/plan/leaving.h"
#include "core/plan/stop_reason.h"
#include "core/schema/terms.h"

namespace zklock::core {

// Whether it is known to have been a term of that candidate, on this very machine.
bool is_own_term(const TermRecord& term, const TicketInfo& candidate);

// Whether that candidate has to stay out while a term that is over stands so in the record.
bool bars(const TermRecord& last, const TicketInfo& candidate);

// What is wrong with such a term, and what clears it.
std::string explain_bar(const SessionPlan& session, std::string_view name, const TermRecord& last);

// As its holder. Does nothing unless the record is of the term with that token, and its ticket still holds.
Task<> end_term(Client& zk, const Plan& plan, Token token, StopReason reason);
// That, for a term that leaves nothing to fence, in the time that its call has left.
Task<> finish_term(Step& step, Client& zk, const Plan& plan, Leaving& leaving, Token token,
                   StopReason reason);

// Stores how the on-demote of that term has gone, with or without its ticket, unless the record is of another
// by now. Sets `stored` if the record then says so.
Task<> record_demotion(Client& zk, const Plan& plan, Token token, StopReason reason, bool succeeded,
                       bool& stored);

}  // namespace zklock::core
