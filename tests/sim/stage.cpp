#include "stage.h"

#include <cstdlib>

namespace zklock::sim {

using namespace core;
using namespace std::chrono_literals;

Timing usual_timing() { return {.timeout = 30s, .tick = 2s, .sync_limit = 10s, .keeps_containers = true}; }

Stage::Stage(Duration round_trip, const Timing& timing, std::uint64_t seed)
    : round_trip_(round_trip),
      timeout_(timing.timeout),
      world_(seed, std::getenv("TRACE") != nullptr),
      ensemble_(world_, timing, [this](const Change& change) {
        referee_.changed(change, ensemble_.clock(), ensemble_.truth());
        if (on_change) on_change(change);
      }) {}

Plan Stage::run() const {
  Plan plan;
  plan.session = {{"0", "1", "2"}, timeout_};
  plan.connect_timeout = 10s;
  plan.layout.root = "/z";
  plan.names = {"a"};
  plan.has_command = true;
  return plan;
}

Plan Stage::acquire() const {
  Plan plan = run();
  plan.purpose = Purpose::acquire;
  plan.has_command = false;
  plan.info.detached = true;
  return plan;
}

Plan Stage::candidate(int priority) const {
  Plan plan = run();
  plan.purpose = Purpose::lead;
  plan.leftovers = Leftovers::kill;
  plan.connect_timeout.reset();
  plan.hooks = {.on_elect = "up", .on_demote = "down"};
  plan.info.candidate.emplace().priority = priority;
  return plan;
}

Plan Stage::every(std::chrono::seconds period) const {
  Plan plan = run();
  set_period(
      plan.schedule, {period}, [](ServerTime /*time*/) { return 0s; }, ensemble_.clock());
  return plan;
}

Host& Stage::call(Plan plan, Duration lifetime) {
  const int number = static_cast<int>(hosts_.size());
  plan.info.id = plan.info.host = plan.info.id.value_or(std::to_string(number));
  plan.info.pid = number;
  if (plan.purpose == Purpose::lead) plan.info.machine = plan.info.id;
  Host& host = hosts_.emplace_back(world_, ensemble_, referee_, number, std::move(plan), true);
  host.slow_down(round_trip_);
  host.lifetime = lifetime;
  host.on_start = [this, &host] { started_.insert(&host); };
  host.on_token = [this, &host](Token token) {
    started_.insert(&host);
    last_token_ = token;
  };
  host.begin();
  return host;
}

Host& Stage::hold(Plan plan, Duration lifetime) {
  Host& host = call(std::move(plan), lifetime);
  until([&] { return started(host); });
  return host;
}

Ending Stage::finish(const Host& host) {
  until([&] { return host.ended(); });
  return host.outcome()->ending;
}

Operator& Stage::admin() {
  const AdminPlan plan{run().session, *run().connect_timeout, run().layout};
  return operators_.emplace_back(world_, ensemble_, referee_.history(), plan, true).slow_down(round_trip_);
}

void Stage::until(const std::function<bool()>& condition) {
  world_.run_until(world_.now() + 3h, condition);
  sim::require(condition(), "it does not come about");
}

int Stage::round_trips_until(const std::function<bool()>& condition) {
  const Moment began = world_.now();
  until(condition);
  return static_cast<int>((world_.now() - began + round_trip_ / 2) / round_trip_);
}

void Stage::pass(Duration time) {
  bool over = false;
  world_.after(time, [&] { over = true; });
  until([&] { return over; });
}

int Stage::requests() const {
  int sum = 0;
  for (const Host& host : hosts_) sum += host.requests();
  return sum;
}

}  // namespace zklock::sim
