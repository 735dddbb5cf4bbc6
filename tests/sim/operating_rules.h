// The referee's part for what an operator is told of the past, for tidying, and for doctor.
#pragma once

#include "core/admin/diagnosis.h"
#include "history.h"

namespace zklock::sim {

// Before the change is applied. It is for any change, and finds out whose it is.
void judge_operators_change(History& history, const Change& change, ServerTime clock, const Znodes& truth);

// Each is for a command that began at that moment, and has come to its result just now.
void judge_terms(const History& history, const std::vector<core::PastTerm>& terms, Moment from);
void judge_evictions(const History& history, const std::vector<core::Eviction>& evictions, Moment from);
void judge_tidying(const History& history, const core::TidyPlan& plan, bool printed, Moment from);

// These two are for a time at which nothing goes on.
void require_listed(const core::Locks& locks, const Znodes& truth);
void require_tidied(const Znodes& truth);

// The caller's clock is the simulation's. If there is a stranger, that server is of another ensemble.
struct Ward {
  bool has_stranger = false;
  bool mild = false;
  Duration least_ahead{};  // ZooKeeper's clock, as the examination began
  Duration most_ahead{};   // and as it ended
};
void judge_doctor(const core::Examination& examination, const Ward& ward);

}  // namespace zklock::sim
