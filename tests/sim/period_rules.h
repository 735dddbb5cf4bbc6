// The referee's part for periods. It goes by what the callers asked for, and not by what they have stored.
#pragma once

#include "core/runs/schedule.h"
#include "world.h"

namespace zklock::sim {

// The most by which the clock of a host seems ahead of ZooKeeper's, if it is not wrong.
inline constexpr Duration most_skew = timeout + timeout / 4;

// In all of these, the first schedule has a period, and the other is that of a run.
bool has_same_periods(const core::Schedule& own, const core::Schedule& other);
bool is_in_wrong_zone(const core::Schedule& own, const core::Schedule& other);
// A run of another calendar is placed by its start, for which its host's clock may be taken. So near a
// boundary it only may be for that period.
bool must_count(const core::Schedule& own, const core::Schedule& other, ServerTime started);
bool may_count(const core::Schedule& own, const core::Schedule& other, ServerTime started);
bool may_be_later(const core::Schedule& own, const core::Schedule& other, ServerTime started);

inline bool is_scheduled(const core::Schedule& schedule) {
  return (schedule.period || schedule.min_interval) && !schedule.backfill;
}

}  // namespace zklock::sim
