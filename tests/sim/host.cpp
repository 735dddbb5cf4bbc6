#include "host.h"

#include <fmt/format.h>

#include <cmath>
#include <csignal>

namespace zklock::sim {

using namespace core;
using namespace std::chrono_literals;

Host::Host(World& world, Ensemble& ensemble, Referee& referee, int number, Plan plan, bool mild)
    : world_(world),
      ensemble_(ensemble),
      referee_(referee),
      number_(number),
      plan_(std::move(plan)),
      mild_(mild),
      offset_(world.up_to(100h)),
      rate_(0.98 + static_cast<double>(world.below(401)) / 10000) {
  referee.enrol(number, plan_);
  client_.hear = [this](LinkEvent event) {
    if (is<Connected>(event) && std::exchange(last_session_, client_.session) != client_.session) ++sessions_;
    if (is<Disconnected>(event) || is<SessionEnded>(event)) hang_up();
    deliver(std::move(event));
  };
}

Time Host::clock() const {
  return Time(offset_ + Duration(std::llround(static_cast<double>(world_.now().count()) * rate_)));
}

Moment Host::when(Time time) const {
  return Moment(std::llround(static_cast<double>((time.time_since_epoch() - offset_).count()) / rate_) + 1);
}

void Host::begin() {
  if (!ended_) start_keeper();
}

void Host::start_keeper() {
  hang_up();
  events_.clear();
  stalled_until_ = {};
  ending_tree_ = false;
  plan_.session.seed = world_.below(UINT64_MAX);
  call_.emplace(plan_, clock());
  if (ending_signal_ != 0) deliver(Signalled{ending_signal_});
  wake(world_.now());
}

void Host::deliver(Event event) {
  if (!running()) return;
  events_.push_back(std::move(event));
  wake(world_.now() + world_.up_to(200us));
}

void Host::wake(Moment moment) {
  if (!wakes_.empty() && *wakes_.begin() <= moment) return;
  wakes_.insert(moment);
  world_.at(moment, [this, moment] {
    wakes_.erase(moment);
    step();
  });
}

void Host::step() {
  if (!running()) return;
  if (world_.now() < stalled_until_) return wake(stalled_until_);
  if (front_alive_ && std::ranges::any_of(events_, is<TreeEmpty, Event>)) front_kills_ = false;
  // The keeper looks at its children last.
  std::stable_partition(events_.begin(), events_.end(),
                        [](const Event& each) { return !is<Exited>(each) && !is<TreeEmpty>(each); });
  const Work result = call_->step(clock(), std::exchange(events_, {}));
  arm(call_->guard());
  if (std::any_of(std::ranges::find_if(result.actions, is<EndTree, Action>), result.actions.end(),
                  is<Start, Action>)) {
    throw Violation("a hook is started into a sweep");
  }
  for (const Action& action : result.actions) std::visit([this](const auto& each) { perform(each); }, action);
  if (result.done) return finish();
  if (result.wake != never) wake(when(result.wake));
}

void Host::arm(const Guard& guard) {
  if (std::exchange(guard_, guard) == guard || guard.kill == never) return;
  world_.at(when(guard.wake), [this, guard] {
    if (guard_ != guard || stuck_) return;
    stalled_until_ = {};
    step();
  });
  world_.at(when(guard.kill), [this, guard] {
    if (guard_ == guard) signal_processes(SIGKILL, std::nullopt);
  });
}

void Host::finish() {
  outcome_ = call_->outcome();
  call_.reset();
  hang_up();
  world_.trace(fmt::format("host {}: the keeper ends: {}", number_, outcome_name(outcome_->ending)));
  std::erase_if(processes_, [](const auto& each) { return !each.second.guarded; });
  // Nothing is promised if front and keeper are both killed.
  if (front_kills_ && !front_alive_) {
    referee_.crashed(number_);
  } else {
    referee_.finished(number_, *outcome_);
    if (had_a_fair_chance())
      referee_.require_tidy(number_, last_session_, !keeper_was_killed_, ensemble_.truth());
  }
  front_kills_ = false;
  plan_.inherited.reset();
  plan_.has_stood = true;
  plan_.failed_terms = std::min(outcome_->failed_terms, 2);
  ended_ = !outcome_->stand_again || !front_alive_;
  if (!ended_) start_keeper();
}

// To take its ticket along. This goes by what was done to it, and not by what it says.
bool Host::had_a_fair_chance() const {
  const Duration timeout = plan_.session.timeout;
  const Moment troubled = std::max({ensemble_.troubled_until(), client_.cut_until, last_stall_});
  return round_trip() < timeout / 50 && troubled < world_.now() - timeout / 2;
}

void Host::hang_up() {
  if (line_) std::exchange(line_, nullptr)->client_listens = false;
}

void Host::reset_connection() {
  if (line_) ensemble_.reset(line_);
}

void Host::signal(int signal) {
  ending_signal_ = signal;
  ended_ |= !running();
  deliver(Signalled{signal});
}

void Host::suspend(Duration length) {
  if (!plan_.has_command || std::exchange(suspended_, true)) return;
  deliver(Suspended{true});
  world_.after(length, [this] {
    suspended_ = false;
    deliver(Suspended{false});
  });
}

void Host::stall_keeper(Duration length, bool stuck) {
  // The alarm goes on ringing once it has begun. And only a keeper that runs can start on-demote.
  if (clock() >= guard_.wake || world_.now() < stalled_until_) return;
  stuck_ = stuck && plan_.purpose == Purpose::run;
  stalled_until_ = last_stall_ = world_.now() + length;
  world_.at(stalled_until_, [this] { stuck_ = false; });
}

void Host::kill_front() {
  if (!running() || !std::exchange(front_alive_, false)) return;
  if (!stuck_) stalled_until_ = {};
  if (world_.one_in(2)) return deliver(FrontGone{});
  // With its whole group. The keeper may hear of the command's end first.
  const auto command =
      std::ranges::find(processes_, Role::command, [](const auto& each) { return each.second.role; });
  if (command != processes_.end()) end_process(command->first, {0, SIGKILL});
  world_.after(world_.up_to(400us), [this] { deliver(FrontGone{}); });
}

void Host::kill_keeper(Duration dying) {
  if (!running() || !front_alive_ || plan_.inherited || plan_.purpose == Purpose::acquire) return;
  plan_.inherited = call_->checkpoint();
  keeper_was_killed_ = true;
  front_kills_ = plan_.inherited->has_tree;
  processes_.clear();
  start_keeper();
  if (!front_kills_) return;
  world_.after(world_.up_to(dying), [this] {
    referee_.quiet(number_);
    if (front_alive_) deliver(TreeEmpty{});
  });
}

void Host::crash() {
  if (!running()) return;
  call_.reset();
  hang_up();
  processes_.clear();
  referee_.crashed(number_);
  ended_ = true;
}

void Host::perform(const LinkAction& action) {
  if (const auto* dial = std::get_if<Dial>(&action)) {
    if (!dial->resume) client_.session = 0;
    if (!dial->resume) client_.last_seen = 0;
    line_ = ensemble_.dial(client_, dial->server);
  } else if (is<HangUp>(action)) {
    hang_up();
  } else if (line_) {
    ensemble_.send(line_, action);
  }
}

void Host::perform(const Say& say) {
  if (world_.traced()) world_.trace(fmt::format("host {}: {}", number_, say.text));
}

void Host::perform(const Publish& /*publish*/) {
  referee_.acquired(*call_->outcome().token);
  world_.after(world_.up_to(plan_.session.timeout), [this] { deliver(OwnerGone{}); });
}

}  // namespace zklock::sim
