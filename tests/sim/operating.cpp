// What an operator does in one schedule in four: reads the history, tidies, and calls the doctor.
#include "scenario.h"

namespace zklock::sim {

using namespace core;
using namespace std::chrono_literals;

void Scenario::follow_operators() {
  for (int times = 0; times < 3; ++times) {
    const TidyPlan plan{.age = world_.one_in(2) ? 0s : world_.up_to(timeout), .dry_run = world_.one_in(4)};
    // From afar, its write lands long after its reads.
    const Duration far = weather_ < Weather::slow ? 0s : world_.up_to(timeout / 6);
    world_.after(world_.up_to(stormy_time), [this, plan, far] { add_operator().slow_down(far).tidy(plan); });
  }
  world_.after(world_.up_to(stormy_time), [this] { add_operator().history(referee_.run_rules()); });
  if (world_.one_in(2)) world_.after(world_.up_to(stormy_time / 2), [this] { call_doctor(); });
}

void Scenario::call_doctor() {
  const auto ahead = [this] { return Duration(ensemble_.clock().time_since_epoch()) - world_.now(); };
  const Ward ward{world_.one_in(3), weather_ == Weather::mild, ahead()};
  if (ward.has_stranger) other_ensemble_.emplace(world_, ensemble_.timing(), [](const Change& /*change*/) {});
  examination_ = {Time(), ServerTime(), std::vector<Visit>(3)};
  const auto judge_at_last = [this, ward, ahead] {
    if (!std::ranges::all_of(examination_.visits, [](const Visit& each) { return each.outcome.has_value(); }))
      return;
    judge_doctor(examination_, {ward.has_stranger, ward.mild, ward.least_ahead, ahead()});
  };
  for (std::size_t server = 0; server < 2; ++server)
    add_operator().examine(examination_, server, judge_at_last);
  if (!ward.has_stranger) return add_operator().examine(examination_, 2, judge_at_last);
  const AdminPlan plan{{{}, timeout}, 2 * timeout, {"", "/z"}};
  operators_.emplace_back(world_, *other_ensemble_, other_history_, plan, ward.mild)
      .examine(examination_, 2, judge_at_last);
}

void Scenario::end_operating() {
  const auto succeeds = [this](const Operator& one) {
    world_.run_until(world_.now() + 20 * timeout, [&] { return one.content(); });
    return one.ending() == Ending::done && !ensemble_.denies_anything();
  };
  world_.run_until(stormy_time, [] { return false; });
  world_.run_until(world_.now() + 20 * timeout,
                   [&] { return !has_ephemerals() && std::ranges::all_of(operators_, &Operator::content); });
  Operator& reader = add_operator();
  reader.history(referee_.run_rules());
  succeeds(reader);
  Operator& lister = add_operator();
  lister.status(std::nullopt, false);
  if (succeeds(lister)) require_listed(lister.shown(), ensemble_.truth());
  Operator& tidier = add_operator();
  tidier.tidy({});
  if (succeeds(tidier)) require_tidied(ensemble_.truth());
}

}  // namespace zklock::sim
