#include "period_rules.h"

namespace zklock::sim {
namespace {

using core::Schedule;

bool lines_up(const Schedule& own, const Schedule& other) {
  const ServerTime start = other.period->start.time;
  return period_at(start, own.calendar, own.zone).start.time == start;
}

bool is_placed_within(const Schedule& own, const Schedule& other, ServerTime started, Duration skew) {
  if (has_same_periods(own, other)) return other.period->start.time == own.period->start.time;
  return is_scheduled(other) && started + skew >= own.period->start.time && started < own.period->end;
}

}  // namespace

bool has_same_periods(const Schedule& own, const Schedule& other) {
  return other.period && other.calendar == own.calendar && lines_up(own, other);
}

bool is_in_wrong_zone(const Schedule& own, const Schedule& other) {
  return other.period && other.zone(other.due) != own.zone(other.due) && !lines_up(own, other);
}

bool must_count(const Schedule& own, const Schedule& other, ServerTime started) {
  return is_placed_within(own, other, started, {}) &&
         (has_same_periods(own, other) || started + most_skew < own.period->end);
}

bool may_count(const Schedule& own, const Schedule& other, ServerTime started) {
  return is_placed_within(own, other, started, most_skew);
}

bool may_be_later(const Schedule& own, const Schedule& other, ServerTime started) {
  return is_scheduled(other) &&
         (has_same_periods(own, other) ? other.period->start.time : started + most_skew) >= own.period->end;
}

}  // namespace zklock::sim
