#include "host.h"

#include <fmt/format.h>

#include <cmath>
#include <csignal>

#include "words.h"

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
      rate_(0.98 + static_cast<double>(world.below(401)) / 10000),
      link_{ensemble} {
  referee.enrol(number, plan_);
  link_.peer.on_session = [this](SessionId session) { referee_.history().actors[session].host = number_; };
  link_.peer.hear = [this](LinkEvent event) {
    if (is<Connected>(event) && std::exchange(last_session_, link_.peer.session) != link_.peer.session)
      ++sessions_;
    if (is<Connected>(event)) referee_.history().actors[last_session_].known = true;
    if (is<Connected>(event) || is<Reply>(event)) last_answer_ = world_.now();
    if (is<Disconnected>(event) || is<SessionEnded>(event)) link_.hang_up();
    deliver(std::move(event));
  };
}

Time Host::clock() const {
  return Time(offset_ + Duration(std::llround(static_cast<double>(world_.now().count()) * rate_)));
}

Moment Host::when(Time time) const {
  return Moment(std::llround(static_cast<double>((time.time_since_epoch() - offset_).count()) / rate_) + 1);
}

bool Host::may_use(Token token) const {
  return running() && referee_.history().tickets().at(token).created >= facts_.stood_since;
}

void Host::begin() {
  if (!ended_) start_keeper();
}

void Host::start_keeper() {
  link_.hang_up();
  events_.clear();
  stalled_until_ = {};
  ending_tree_.reset();
  demoted_ = false;
  plan_.session.seed = world_.below(UINT64_MAX);
  command_ = plan_.has_command && !legacy_.inherited ? CommandState::running : CommandState::absent;
  if (!legacy_.inherited && !(legacy_.past.debt && legacy_.past.debt->then_exit)) facts_.command_exit.reset();
  if (!legacy_.inherited) facts_.stood_since = world_.now();
  call_.emplace(plan_, legacy_, clock());
  if (const int signal = policy_.ending_signal()) deliver(Signalled{signal});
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
  // Or it would be put off until something else wakes the keeper, which may take seconds.
  if (number_ % 3 == 0 && !result.done && result.wake > clock() + Duration(1)) {
    const Work more = call_->step(clock(), {});
    require(!more.done && more.actions.empty(), "a call leaves for later what it could do now");
  }
  arm(call_->guard());
  checkpoint_ = call_->checkpoint();
  message_ = call_->message();
  if (std::any_of(std::ranges::find_if(result.actions, is<EndTree, Action>), result.actions.end(),
                  is<Start, Action>)) {
    throw Violation("a hook is started while the tree is being ended");
  }
  for (const Action& action : result.actions) std::visit([this](const auto& each) { perform(each); }, action);
  if (result.done) return finish();
  if ((plan_.persist || plan_.is_step()) && !taking_over() && had_a_fair_chance())
    referee_.require_in_touch(number_, ensemble_.truth());
  if (!facts_.keeper_killed && had_a_fair_chance())
    referee_.require_no_stray(number_, link_.peer.session, ensemble_.truth());
  if (result.wake != never) wake(when(result.wake));
}

void Host::arm(const Guard& guard) {
  if (std::exchange(guard_, guard) == guard || guard.wake == never) return;
  world_.at(when(guard.wake), [this, guard] {
    if (guard_ != guard || stuck_) return;
    stalled_until_ = {};
    step();
  });
  if (guard.kill == never) return;
  world_.at(when(guard.kill), [this, guard] {
    if (guard_ != guard) return;
    if (plan_.continue_on_loss && !processes_.empty())
      throw Violation("killed in spite of --on-loss continue");
    signal_processes(SIGKILL, [](const Process& /*any*/) { return true; });
  });
}

void Host::finish() {
  checkpoint_.finished = true;
  world_.trace(
      fmt::format("host {}: the keeper ends: {}, {}", number_, outcome_name(checkpoint_.ending), message_));
  std::erase_if(processes_, [](const auto& each) { return !each.second.guarded; });
  // Nothing is promised if front and keeper are both killed.
  if (front_kills_ && !front_alive_) {
    referee_.crashed(number_);
  } else {
    referee_.finished(number_, checkpoint_.outcome(message_));
    facts_.lost = checkpoint_.ending == Ending::lost;
    require(!log_shows_hold_ || facts_.keeper_killed ||
                (plan_.purpose == Purpose::acquire && checkpoint_.keeps_hold),
            "the log has no end of a hold");
    if (facts_.lost) ++lapses_;
    // It may have waited for a hook since it was done with ZooKeeper.
    if (had_a_fair_chance(last_link_action_)) {
      // After so long a silence, a session is given up and left to expire.
      const bool given_up = world_.now() - last_answer_ > 3 * timeout / 2;
      // The close of a long hold's acquire is still on its way.
      const bool closing =
          plan_.purpose == Purpose::acquire && plan_.persist >= 2 * timeout && checkpoint_.keeps_hold;
      referee_.require_tidy(number_, given_up || closing ? 0 : last_session_, !facts_.keeper_killed,
                            ensemble_.truth());
      referee_.require_given_back(number_, facts_);
      referee_.election_rules().require_failure_recorded(number_, ensemble_.truth());
    }
  }
  front_kills_ = false;
  keeper_ended(0, {});
}

// To take its ticket along. This goes by what was done to it, and not by what it says.
bool Host::had_a_fair_chance(std::optional<Moment> until) const {
  const Moment troubled = std::max({ensemble_.troubled_until(), link_.peer.cut_until, last_stall_});
  return round_trip() < timeout / 50 && troubled < until.value_or(world_.now()) - timeout / 2;
}

void Host::stall_keeper(Duration length, bool stuck) {
  // The alarm goes on ringing once it has begun. And only a keeper that runs can start on-demote.
  if (clock() >= guard_.wake || world_.now() < stalled_until_) return;
  stuck_ = stuck && plan_.purpose == Purpose::run;
  stalled_until_ = last_stall_ = world_.now() + length;
  world_.at(stalled_until_, [this] { stuck_ = false; });
}

void Host::crash() {
  if (!running()) return;
  call_.reset();
  link_.hang_up();
  processes_.clear();
  referee_.crashed(number_);
  ended_ = true;
}

void Host::perform(const LinkAction& action) {
  if (const auto* send = std::get_if<Send>(&action); send != nullptr && world_.traced())
    world_.trace(fmt::format("host {}: asks: {}", number_, in_words(send->request)));
  if (is<Close>(action)) referee_.releases(number_);
  if (is<Close>(action) && had_a_fair_chance() && !facts_.signalled && front_alive_)
    referee_.election_rules().require_failure_recorded(number_, ensemble_.truth());
  link_.perform(action);
  last_link_action_ = world_.now();
  if (!stall_at_write_ || !is<Send>(action) || !is<Multi>(std::get<Send>(action).request)) return;
  stall_keeper(*std::exchange(stall_at_write_, std::nullopt), false);
  world_.after(round_trip() + 100ms, [this] { cut(3 * timeout); });
}

void Host::perform(const Say& say) {
  if (say.text.find("a bug in zklock") != std::string::npos) throw Violation(say.text);
  facts_.warned |= say.level == Level::warning;
  if (world_.traced()) world_.tell(number_, "says: " + say.text);
}

void Host::perform(const Log& log) {
  if (log.event == "acquired") log_shows_hold_ = true;
  if (log.event != "released" && log.event != "kept" && log.event != "lost" && log.event != "evicted") return;
  require(log.event != "released" || !checkpoint_.has_tree, "the log has a release while the job may run");
  log_shows_hold_ = false;
}

void Host::perform(const Publish& /*publish*/) {
  referee_.acquired(number_, checkpoint_.tally);
  world_.after(world_.up_to(1ms), [this] { print_token(); });
}

}  // namespace zklock::sim
