#include "run_rules.h"

#include "durable_rules.h"
#include "period_rules.h"

namespace zklock::sim {

using namespace core;

bool RunRules::may_serve(const Caller& other, const Schedule& schedule, ServerTime arrival) {
  if (!other.token) return false;
  const Schedule& its = other.plan->schedule;
  if (schedule.once) return its.once == schedule.once;
  if (schedule.period) return may_count(schedule, its, other.started);
  return schedule.min_interval && other.started + *schedule.min_interval > arrival;
}

bool RunRules::serves(const Caller& other, const Schedule& schedule, ServerTime arrival) {
  return may_serve(other, schedule, arrival) &&
         (!schedule.period || must_count(schedule, other.plan->schedule, other.started));
}

// Of those that have recorded a start.
bool RunRules::any_other(int host, const std::function<bool(const Caller&, const Schedule&)>& test) const {
  return std::ranges::any_of(callers_, [&](const auto& each) {
    return each.first != host && each.second.token && test(each.second, each.second.plan->schedule);
  });
}

bool RunRules::settles(const Caller& other, const Schedule& schedule) {
  return other.result == RunResult::succeeded || (!schedule.retry_failed && !schedule.once);
}

bool RunRules::is_going(const Caller& caller) const {
  if (!caller.token || caller.result != RunResult::running) return false;
  const TicketLife& ticket = history_.tickets().at(*caller.token);
  return present(ticket) && !at_rest(ticket);
}

Moment RunRules::arrival_of(int host) const {
  for (const auto& [token, ticket] : history_.tickets()) {
    if (ticket.host == host) return ticket.created;
  }
  return history_.now();
}

void RunRules::changed(const Change& change, ServerTime clock) {
  if (change.path == "/z/state/orders/a" && !change.node) order_forgotten_ = history_.now();
  if (change.path != "/z/state/runs/a") return;
  const auto actor = history_.actors.find(change.by);
  if (actor != history_.actors.end() && actor->second.forgets) return forgot(actor->second.key);
  if (change.node) return recorded(*read_runs(change.node->data, {})->last_run, clock);
  for (const auto& [host, caller] : callers_)
    require(!caller.ran || !caller.token || caller.forgotten != Moment::max(),
            "the record of a run was deleted");
}

void RunRules::recorded(const Run& run, ServerTime clock) {
  planted_ |= run.id == "future";
  if (run.id == "future") return;
  Caller& caller = callers_.at(std::stoi(run.id));
  if (caller.token < run.token) {
    caller.token = run.token;
    caller.started = clock;
    caller.recorded = history_.now();
    caller.forgotten = Moment::max();
  }
  caller.unconfirmed = run.unconfirmed;
  if (run.result == RunResult::running) return;
  require(run.result != RunResult::succeeded || !caller.interrupted,
          "an interrupted run counts as a success");
  caller.result = run.result;
  caller.ended = std::min(caller.ended, history_.now());
}

void RunRules::forgot(const std::optional<std::string>& key) {
  record_forgotten_ = history_.now();
  const auto& last = history_.records().back().last_run;
  for (auto& [host, caller] : callers_) {
    require(!is_going(caller) || last->token != caller.token, "forgot a run that was going");
    if (caller.token && (!key || caller.plan->schedule.once == key))
      caller.forgotten = std::min(caller.forgotten, history_.now());
  }
}

void RunRules::started(int host, ServerTime clock) {
  Caller& caller = callers_.at(host);
  const Schedule& schedule = caller.plan->schedule;
  caller.ran = true;
  require(!caller.wrong_clock, "ran with a wrong clock");
  require(!schedule.keeps_record() || is_going(caller), "ran without a record");
  int attempts = 0;
  for (const auto& [number, other] : callers_) {
    if (number == host || schedule.force || !other.ran || other.forgotten != Moment::max()) continue;
    if (!serves(other, schedule, clock)) continue;
    require(!settles(other, schedule), "ran twice for one occasion");
    ++attempts;
  }
  require(attempts < schedule.attempts.value_or(INT32_MAX), "ran with its attempts used up");
  if (schedule.period) started_for_period(host);
}

void RunRules::started_for_period(int host) const {
  const Schedule& own = callers_.at(host).plan->schedule;
  if (own.force && !own.backfill) {
    return require(any_other(host,
                             [&](const Caller& other, const Schedule& its) {
                               return may_count(own, its, other.started) || is_in_wrong_zone(own, its);
                             }),
                   "--force has used up a period");
  }
  // A backfill has a say only where nothing is scheduled.
  const auto sets_zone = [&](const Caller& run) {
    const bool backfill = run.plan->schedule.backfill;
    return !(backfill && own.force) && !any_other(host, [&](const Caller& other, const Schedule& its) {
      return is_scheduled(its) ? backfill || other.token > run.token : backfill && other.token > run.token;
    });
  };
  for (const auto& [number, other] : callers_) {
    const Schedule& its = other.plan->schedule;
    if (number == host || !other.ran || other.forgotten != Moment::max()) continue;
    require(!is_in_wrong_zone(own, its) || !sets_zone(other), "ran in another zone than the last run");
    require(own.backfill || !has_same_periods(own, its) || !may_be_later(own, its, other.started) ||
                !settles(other, own),
            "ran after a later period");
  }
}

void RunRules::refused_for_period(int host, const Outcome& outcome) const {
  const Caller& caller = callers_.at(host);
  const Schedule& own = caller.plan->schedule;
  const auto had_run = [&](const Caller& other, const Schedule& its) {
    return other.ran && other.recorded < arrival_of(host) && other.forgotten == Moment::max() &&
           has_same_periods(own, its) && must_count(own, its, other.started);
  };
  const auto is_foreign = [&](const Caller& /*other*/, const Schedule& its) {
    return is_in_wrong_zone(own, its);
  };
  const auto is_later = [&](const Caller& other, const Schedule& its) {
    return may_be_later(own, its, other.started);
  };
  require(outcome.ending != Ending::misconfigured || caller.wrong_clock || any_other(host, is_foreign),
          "refused a caller with a good clock and zone");
  const bool is_stranger = caller.plan->layout.root != "/z";
  require(!says(outcome, "--force would") || is_stranger || !any_other(host, had_run),
          "refused to repeat a run");
  require(!says(outcome, "older than the history"), "refused a period that the history has");
  if (says(outcome, "a later period")) {
    require(any_other(host, is_later) && (own.retry_failed || !any_other(host, had_run)),
            "gave up a period that had its run, or could have");
  }
}

void RunRules::held(int host, Token token) {
  Caller& caller = callers_.at(host);
  const auto& order = caller.plan->info.order;
  if (!order || !present(history_.tickets().at(token))) return;
  caller.held = token;
  for (const auto& [number, other] : callers_) {
    if (!other.held || other.held == token || arrival_of(number) <= order_forgotten_) continue;
    require(caller.plan->schedule.force || other.plan->info.order <= order,
            "a lower order came after a higher");
  }
}

void RunRules::finished(int host, const Outcome& outcome) {
  Caller& caller = callers_.at(host);
  caller.met_doubt = any_other(host, [](const Caller& other, const Schedule& /*its*/) {
    return other.ran && other.unconfirmed && other.lost_keeper;
  });
  const Plan& plan = *caller.plan;
  const bool used_up = says(outcome, "attempts");
  if (plan.schedule.period) refused_for_period(host, outcome);
  require(outcome.ending != Ending::misconfigured || plan.schedule.period,
          "refused a caller without a cause");
  if (outcome.ending == Ending::superseded && plan.info.order) {
    const bool outranked = std::ranges::any_of(callers_, [&](const auto& each) {
      return each.first != host && each.second.plan->info.order >= plan.info.order;
    });
    require(outranked && !plan.schedule.force, "the highest order was sent away");
  }
  if (outcome.ending != Ending::skipped && !used_up) return;
  require(!caller.wrong_clock && !plan.schedule.force, "skipped with a wrong clock, or in spite of --force");
  const Moment arrival = arrival_of(host);
  // No later than by ZooKeeper's clock, which may have jumped ahead.
  const ServerTime time(std::chrono::floor<std::chrono::milliseconds>(arrival));
  int runs = 0;
  for (const auto& [number, other] : callers_) {
    if (number == host || other.forgotten < arrival || !may_serve(other, plan.schedule, time)) continue;
    if (used_up || ((other.ran || came_before_any_schedule(number)) && settles(other, plan.schedule))) ++runs;
  }
  require(!used_up || runs >= *plan.schedule.attempts, "left for attempts that it should not count");
  require(runs > 0, "skipped, though no run had begun for its occasion");
}

// Such a start is not confirmed, so the first call with --min-interval takes it on trust.
bool RunRules::came_before_any_schedule(int host) const {
  const Caller& caller = callers_.at(host);
  if (caller.plan->schedule.period || caller.plan->schedule.min_interval) return false;
  return !any_other(host, [&](const Caller& other, const Schedule& its) {
    return is_scheduled(its) && other.ran && other.token < caller.token && other.forgotten > caller.recorded;
  });
}

void RunRules::judge_history(const LockHistory& history, Moment from) const {
  if (record_forgotten_ >= from) return;
  Token later = INT64_MAX;
  std::map<int, const Run*> shown;
  for (const auto& [run, crashed] : history.runs) {
    require(run.token < std::exchange(later, run.token), "history is out of order");
    if (run.id == "future") continue;
    require(shown.emplace(std::stoi(run.id), &run).second, "history shows a call twice");
    const Caller& caller = callers_.at(std::stoi(run.id));
    if (caller.token != run.token) continue;
    require(run.result == RunResult::running ? caller.ended >= from : run.result == caller.result,
            "history has a wrong result");
    require(!crashed || (!is_going(caller) && caller.result == RunResult::running) || !caller.ran,
            "history calls a run crashed that has not");
    require(run.started == caller.started, "history has a wrong start");
  }
  for (const auto& [host, caller] : callers_) {
    if (!caller.ran || caller.recorded >= from || caller.forgotten != Moment::max()) continue;
    require(shown.contains(host), "history lacks a run");
    const Run& run = *shown.at(host);
    require(run.host && run.period.has_value() == caller.plan->schedule.period.has_value(),
            "history lacks a run's details");
    if (run.period) require_not_missed(host, history.missed);
  }
}

// Between runs of different calendars, the periods may be the other's.
void RunRules::require_not_missed(int host, const std::vector<Gap>& missed) const {
  const Schedule& own = callers_.at(host).plan->schedule;
  if (any_other(host, [&](const Caller& /*other*/, const Schedule& its) {
        return its.period && !has_same_periods(own, its);
      }))
    return;
  for (const Gap& gap : missed) {
    require(std::ranges::count(gap, own.period->start.time, &LocalTime::time) == 0,
            "history calls a period missed that has had a run");
  }
}

void RunRules::judge_success_check(Ending ending, Moment from) const {
  if (ending == Ending::unreachable || planted_) return;
  const bool yes = ending == Ending::done;
  const bool succeeded = std::ranges::any_of(callers_, [&](const auto& each) {
    const Caller& caller = each.second;
    return caller.result == RunResult::succeeded &&
           (yes || (caller.ended < from && caller.forgotten == Moment::max()));
  });
  require(succeeded == yes && (yes || ending == Ending::lost), "check is wrong about a success");
}

void RunRules::judge_forget(Ending ending, const std::optional<std::string>& key, Moment from) const {
  bool was_going = false;
  for (const auto& [host, caller] : callers_) {
    if (!caller.token) continue;
    was_going |= caller.ended >= from && history_.tickets().at(*caller.token).gone >= from;
    const bool meant = caller.ran && caller.recorded < from &&
                       (!key || (caller.plan->schedule.once == key && caller.result == RunResult::succeeded));
    require(ending != Ending::done || !meant || caller.forgotten != Moment::max(), "forget left a run");
  }
  require(ending == Ending::done || ending == Ending::unreachable || (ending == Ending::busy && was_going),
          "forget refused without a cause");
}

}  // namespace zklock::sim
