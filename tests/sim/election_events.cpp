// What happens only in the schedule of an election.
#include <csignal>

#include "durable_rules.h"
#include "scenario.h"

namespace zklock::sim {

using namespace core;
using namespace std::chrono_literals;

void Scenario::follow_election() {
  if (weather_ == Weather::mild) referee_.election_rules().expect_no_fence();
  const auto now_and_then = [this](int odds, const Task& task) {
    if (world_.one_in(odds)) world_.after(world_.up_to(stormy_time), task);
  };
  now_and_then(1, [this] { add_operator().check_leader(*any_host().plan().info.id); });
  now_and_then(4, [this] {
    // The write of the far one can land after that of the near one, and after the start of the next term.
    const Duration far = world_.up_to(timeout / 6);
    add_operator().slow_down(weather_ == Weather::mild ? 0s : far).forget(referee_.run_rules(), std::nullopt);
    world_.after(world_.up_to(6 * far),
                 [this] { add_operator().forget(referee_.run_rules(), std::nullopt); });
  });
  if (weather_ != Weather::mild)
    now_and_then(8, [this] {
      if (world_.now() < stormy_time - 2 * timeout && !all_ended()) add_clone(any_host());
    });
  if (!plans_.contested) return;
  for (int odds = 1; odds <= 3; ++odds)
    now_and_then(odds, [this] { add_operator().hand_over(*any_host().plan().info.id); });
  if (weather_ != Weather::stormy || !world_.one_in(6)) return;
  Plan plan = plans_.draw();
  plan.amends_ticket = true;
  plan.info.candidate.emplace().priority = 9;
  plan.hooks.check.reset();
  plan.persist.reset();
  plan.keep_on_failure = false;
  teaser_ = &add_host(plan);
}

void Scenario::meddle_in_election(const Change& change) {
  if (teaser_ != nullptr) world_.after({}, [this] { tease(); });
  if (weather_ != Weather::stormy || world_.now() > stormy_time || change.path != "/z/state/terms/a" ||
      !change.node)
    return;
  // Between the record of a term and its on-elect.
  const TermRecord term = *read_term(change.node->data);
  if (!term.ended && world_.one_in(5)) host(referee_.history().tickets().at(term.token).host).signal(SIGTERM);
}

// The best candidate never takes its turn: its host crashes at that moment, and is soon back.
void Scenario::tease() {
  const auto in_turn = [this](const auto& each) {
    return each.second.host == teaser_->number() && present(each.second) && each.second.held != Moment::max();
  };
  if (teaser_ == nullptr || !teaser_->running() ||
      std::ranges::none_of(referee_.history().tickets(), in_turn))
    return;
  teaser_->crash();
  teaser_ = &add_host(teaser_->plan(), 20ms);
}

// Another machine, with the same name and the same options.
void Scenario::add_clone(const Host& host) {
  Plan plan = host.plan();
  plan.info.machine.reset();
  add_host(plan);
}

bool Scenario::can_lead(const Host& host) const {
  return !host.ended() && &host != teaser_ && host.round_trip() < timeout / 15;
}

// An operator does that, but only if no candidate can.
void Scenario::clear_stuck_term() {
  if (referee_.anyone_leads() || all_ended()) return;
  world_.after(4 * timeout, [this] { clear_stuck_term(); });
  const auto node = ensemble_.truth().all().find("/z/state/terms/a");
  if (node == ensemble_.truth().all().end()) return;
  const TermRecord term = *read_term(node->second.data);
  const auto can_clear = [&](const Host& each) {
    const bool is_its_own = each.number() == term.pid;
    return can_lead(each) &&
           (is_its_own || (each.plan().hooks.fence && each.plan().info.machine != term.machine));
  };
  if (!term.ended && (term.failed || term.wants_fence) && std::ranges::none_of(hosts_, can_clear))
    add_operator().forget(referee_.run_rules(), std::nullopt);
}

void Scenario::end_election() {
  for (Host& host : hosts_) host.calm_down();
  world_.run_until(stormy_time + 3 * timeout, [&] { return all_ended(); });
  const auto paid = [this] {
    return std::ranges::none_of(hosts_, [this](const Host& host) {
      return host.running() && referee_.election_rules().owes_demote(host.number());
    });
  };
  world_.run_until(world_.now() + 20 * timeout, paid);
  if (!paid()) throw Violation("a failed on-demote is not tried again");
  clear_stuck_term();
  const auto settled = [this] {
    return std::ranges::none_of(hosts_, [this](const Host& host) { return can_lead(host); }) ||
           referee_.anyone_leads();
  };
  world_.run_until((weather_ == Weather::slow ? 80 : 40) * timeout, settled);
  if (!settled()) throw Violation("nobody leads after the faults have stopped");
  teaser_ = nullptr;
  const auto followed = [&] {
    return std::ranges::none_of(hosts_, [&](const Host& host) {
      return can_lead(host) && referee_.election_rules().owes_follow(host.number());
    });
  };
  world_.run_until(world_.now() + 20 * timeout, followed);
  if (!followed()) throw Violation("a failed on-follow is not tried again");
  for (Host& host : hosts_) host.signal(SIGTERM);
}

}  // namespace zklock::sim
