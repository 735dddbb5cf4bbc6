#include "scenario.h"

#include <fmt/format.h>

#include <array>
#include <csignal>

#include "durable_rules.h"
#include "step_rules.h"

namespace zklock::sim {

using namespace core;
using namespace std::chrono_literals;

namespace {

Weather draw_weather(World& world) {
  const auto lot = world.below(16);
  if (lot < 5) return lot < 4 ? Weather::mild : Weather::undying;
  if (lot == 5) return Weather::outages;
  return lot < 9 ? Weather::slow : Weather::stormy;
}

Timing draw_timing(World& world) {
  const Duration tick = world.one_in(2) ? timeout / 2 : timeout / 6;
  return {timeout, tick, world.one_in(2) ? timeout / 2 : 5 * timeout / 2,
          world.one_in(2) ? timeout / 2000 : timeout / 400, world.one_in(4)};
}

}  // namespace

Scenario::Scenario(std::uint64_t seed, bool traced)
    : operated_(seed % 4 == 2),
      world_(seed, traced),
      plans_(world_),
      weather_(draw_weather(world_)),
      referee_(world_),
      ensemble_(world_, draw_timing(world_), [this](const Change& change) {
        referee_.changed(change, ensemble_.clock(), ensemble_.truth());
        if (plans_.theme == Theme::election) meddle_in_election(change);
      }) {
  if (weather_ == Weather::outages)
    plans_.persist = timeout + (world_.one_in(3) ? 0s : world_.up_to(3 * timeout));
  plans_.durable |= plans_.persist.has_value();
  // A keeper that takes over needs some round trips to renew a step.
  if (weather_ == Weather::undying) plans_.shortest = std::max(plans_.shortest, timeout / 4);
  referee_.mild = weather_ == Weather::mild;
  if (weather_ == Weather::mild && world_.one_in(2)) farthest_ = world_.up_to(timeout / 60);
}

std::string_view Scenario::theme() const {
  constexpr auto names = std::to_array({"exclusive", "readers", "slots", "pins", "two_locks", "period",
                                        "interval", "once", "supersede", "acquire", "owners", "election"});
  static_assert(names.size() == static_cast<std::size_t>(Theme::count));
  return names.at(static_cast<std::size_t>(plans_.theme));
}

void Scenario::set_stage() {
  world_.trace(fmt::format("theme {}, weather {}", theme(), static_cast<int>(weather_)));
  if (plans_.theme == Theme::interval && world_.one_in(4)) plant_future_run();
  // The first durable caller of a root may have to queue twice, outage or not.
  if (weather_ == Weather::mild)
    plant({"/z", "/z/state", "/z/state/companions", "/y", "/y/state", "/y/state/companions"});
  if (plans_.theme == Theme::period) ensemble_.set_clock_ahead(dawn.time_since_epoch());
  // Past the front of a queue, waiters do less.
  const auto crowd = world_.one_in(32) ? front_places + 2 : 0;
  if (plans_.steps && world_.one_in(2)) run_steps(plans_.any_owner());
  for (auto callers = crowd + (plans_.ranked ? 4 : 2) + world_.below(plans_.records_runs() ? 6 : 4);
       callers > 0; --callers)
    add_host(plans_.draw());
  if (plans_.records_runs() || plans_.theme == Theme::supersede) follow_runs();
  if (plans_.theme == Theme::election) follow_election();
  world_.after(world_.up_to(timeout), [this] { disturb(); });
  for (auto looks = world_.below(4); looks > 0; --looks)
    world_.after(world_.up_to(stormy_time / 2), [this] { look(); });
  if (world_.one_in(8)) add_operator().status(any_name(), true);
  world_.at(2 * stormy_time, [this] { inspect(); });
  if (plans_.roomy && weather_ == Weather::mild) follow_steps();
  if (plans_.durable) world_.at(stormy_time, [this] { tidy_up(); });
  if (operated_) follow_operators();
}

Summary Scenario::run() {
  set_stage();
  world_.run_until(stormy_time, [&] { return all_ended(); });
  if (plans_.theme == Theme::election) end_election();
  world_.run_until(120 * timeout, [&] { return all_ended(); });
  if (!all_ended()) throw Violation("a caller is stuck after the faults have stopped");
  world_.run_until(130 * timeout, [&] { return !has_ephemerals(); });
  if (has_ephemerals()) throw Violation("an orphaned ticket");
  if (plans_.records_runs()) add_operator().history(referee_.run_rules());
  const auto content = [&] { return std::ranges::all_of(operators_, &Operator::content); };
  world_.run_until(world_.now() + 10 * timeout, content);
  if (!content()) throw Violation("an admin command is stuck, or status --watch shows the past");
  if (plans_.durable) await_expiries();
  if (operated_) end_operating();
  for (const Host& host : hosts_) judge(host);
  return {world_.fingerprint(), faults_, referee_.runs()};
}

Host& Scenario::add_host(Plan plan, std::optional<Duration> delay) {
  const int number = static_cast<int>(hosts_.size());
  if (plan.purpose != Purpose::lead || !plan.info.id) plan.info.id = plan.info.host = std::to_string(number);
  plan.info.pid = number;
  plan.logs = plan.narrates = operated_;
  plan.info.pid_space = std::to_string(number);
  if (plan.purpose == Purpose::lead && !plan.info.machine) plan.info.machine = std::to_string(number);
  const Duration start = delay.value_or(
      world_.up_to(world_.one_in(2) ? Duration(20ms) : (plans_.records_runs() ? 4 : 2) * timeout));
  const bool wrong_clock = plan.schedule.period && world_.one_in(16);
  if (plan.schedule.period) set_clock(plan, start, wrong_clock);
  Host& host = hosts_.emplace_back(world_, ensemble_, referee_, number, plan, weather_ < Weather::slow);
  world_.trace(fmt::format("host {}: purpose {}, persist {}, owner {}, pin {}, priority {}", number,
                           static_cast<int>(plan.purpose), plan.persist.value_or(0s).count(),
                           plan.owner.value_or("-"), plan.pin.value_or("-"), plan.priority));
  if (world_.one_in(8)) host.log_in_by_sasl();
  if (weather_ == Weather::mild && world_.one_in(2)) host.slow_down(farthest_);
  if (weather_ == Weather::slow && world_.one_in(2)) host.slow_down(world_.up_to(timeout / 4));
  world_.trace(fmt::format("host {} has a round trip of {}us", number, host.round_trip().count()));
  host.on_token = [this, owner = plan.owner](Token token) { end_hold(token, owner); };
  host.lacks_command = plans_.records_runs() && world_.one_in(6);
  if (wrong_clock) referee_.run_rules().has_wrong_clock(number);
  if (plan.schedule.period) follow_period(host, start);
  world_.after(start, [&host] { host.begin(); });
  // While it is still setting its first request and its record on their way.
  if (weather_ >= Weather::slow && world_.one_in(12)) {
    world_.after(start + world_.up_to(8 * host.round_trip() + 80ms), [&host] { host.signal(SIGTERM); });
  }
  return host;
}

// One after the other or side by side, and some too early or too late.
void Scenario::run_steps(const std::string& owner) {
  for (auto count = 1 + world_.below(3); count > 0 && world_.now() < stormy_time; --count)
    add_host(plans_.draw_step(owner));
}

void Scenario::end_hold(Token token, const std::optional<std::string>& owner) {
  if (owner && plans_.steps) run_steps(*owner);
  for (auto releases = world_.below(3); releases > 0; --releases) {
    world_.after(world_.up_to((plans_.steps ? 4 : 2) * timeout), [this, token, owner] {
      owner && !world_.one_in(4) ? add_operator().release(*owner) : add_operator().release(token);
    });
  }
  if (world_.one_in(16)) world_.after(world_.up_to(timeout), [this, token] { delete_by_hand(token); });
}

// Unlike evict, this leaves the ticket's slot behind.
void Scenario::delete_by_hand(Token token) {
  const TicketLife& ticket = referee_.history().tickets().at(token);
  if (present(ticket) && at_rest(ticket)) ensemble_.administer(Multi{{Delete{ticket.path}}});
}

void Scenario::set_clock(Plan& plan, Duration start, bool wrong) {
  Duration skew = world_.up_to(2 * timeout) - timeout;
  if (wrong) skew += world_.one_in(2) ? 15min : -15min;
  plans_.date(plan, ensemble_.clock() + std::chrono::floor<std::chrono::milliseconds>(start + skew));
}

void Scenario::follow_period(Host& host, Duration start) {
  const Schedule& own = host.plan().schedule;
  world_.trace(fmt::format("host {}: period from {} of {}s, offset {}s, backfill {}, force {}", host.number(),
                           (own.period->start.time - dawn) / 1s, own.calendar.length / 1s,
                           own.period->start.utc_offset / 1s, own.backfill, own.force));
  // Its clock may be 2% fast.
  host.on_start = [this, due = world_.now() + start + own.early * 49 / 50] {
    sim::require(world_.now() >= due, "ran before its period");
  };
  if (own.backfill || weather_ != Weather::mild) return;
  world_.after(start + (own.period->end - own.due) + 2 * timeout, [this, &host] {
    sim::require(host.ended() || referee_.run_rules().ran(host.number()), "a caller waits beyond its period");
  });
}

void Scenario::follow_runs() {
  const RunRules& rules = referee_.run_rules();
  world_.after(world_.up_to(stormy_time), [&] { add_operator().history(rules); });
  if (world_.one_in(4)) world_.after(world_.up_to(stormy_time), [&] { add_operator().check_success(rules); });
  if (!world_.one_in(3)) {
    if (plans_.records_runs() && world_.one_in(4))
      world_.after(world_.up_to(stormy_time), [this] { add_stranger(); });
    return;
  }
  const auto key =
      plans_.theme == Theme::once && world_.one_in(2) ? std::optional(plans_.any_key()) : std::nullopt;
  world_.after(world_.up_to(4 * timeout), [&, key] { add_operator().forget(rules, key); });
}

// The lock has a record by now, and nobody tidies, so this one must not run.
void Scenario::add_stranger() {
  if (referee_.runs() == 0 || operated_) return;
  Plan plan = plans_.draw();
  Plans::estrange(plan);
  add_host(plan);
}

// An operator ends the holds that would never end by themselves.
void Scenario::tidy_up() {
  for (const auto& [token, ticket] : referee_.history().tickets()) {
    if (!present(ticket) || !ticket.durable || ticket.durable->state == HoldState::waiting) continue;
    const bool left =
        !ensemble_.truth().all().contains(ticket.durable->companion) && !host(ticket.host).may_use(token);
    const bool has_dead_step =
        std::ranges::any_of(referee_.history().steps(), [&, token = token](const auto& each) {
          return each.second.hold == token && each.second.lasts_for_ever && !host(each.second.host).running();
        });
    // A step may last for ever although its hold has been renewed for less.
    if (ticket.durable->persist != forever && !has_dead_step) continue;
    if (at_rest(ticket) || left) add_operator().evict(token, !at_rest(ticket) || has_dead_step, ticket.lock);
  }
  if (!all_ended() || has_durable()) world_.after(2 * timeout, [this] { tidy_up(); });
}

void Scenario::await_expiries() {
  world_.run_until(world_.now() + stormy_time + 4 * timeout, [&] { return !has_durable(); });
  for (int looks = 0; looks < 8 && has_durable(); ++looks) {
    add_operator().status(std::nullopt, false);
    world_.run_until(world_.now() + 3 * timeout, [&] { return !has_durable(); });
  }
  // A request of a caller that was killed may have landed since.
  world_.run_until(world_.now() + 10 * timeout, [&] { return !has_ephemerals(); });
  require_nothing_stays(referee_.history(), ensemble_.truth());
}

void Scenario::plant(std::initializer_list<const char*> paths) {
  for (const char* path : paths) {
    if (!ensemble_.truth().all().contains(path)) ensemble_.administer(Create{path});
  }
}

void Scenario::plant_future_run() {
  const Run run{.id = "future", .result = RunResult::succeeded, .started = ServerTime(30 * 24h)};
  plant({"/z", "/z/state", "/z/state/runs"});
  ensemble_.administer(Create{"/z/state/runs/a", write_runs({run, run})});
}

void Scenario::follow_steps() {
  require_holds_renewed(referee_.history());
  world_.after(timeout / 4, [this] { follow_steps(); });
}

void Scenario::inspect() {
  referee_.require_progress(world_.now(), 12 * timeout, ensemble_.truth());
  world_.after(timeout, [this] { inspect(); });
}

void Scenario::judge(const Host& host) const {
  const Ending ending = host.outcome() ? host.outcome()->ending : Ending::done;
  if (host.plan().is_step()) {
    const bool has_room = weather_ == Weather::outages || (weather_ == Weather::mild && plans_.roomy);
    return sim::require(!has_room || !host.outcome() || !says(*host.outcome(), "has not confirmed"),
                        "an outage cost a step its job");
  }
  // A very short hold, or a jump of the clock, can end an acquire before it has printed its token.
  // And an owner may be told of an earlier loss.
  const bool may_expire =
      host.plan().purpose == Purpose::acquire &&
      (host.plan().persist.value_or(forever) != forever || (host.plan().owner && ending == Ending::lost));
  if (weather_ == Weather::mild && !may_expire &&
      ((host.sessions() > 1 && !plans_.contested) || ending == Ending::lost)) {
    throw Violation("a short outage cost a caller its lock or its place");
  }
  if (weather_ == Weather::outages && host.lapses() > 0 && host.plan().has_command)
    throw Violation("an outage cost a durable hold its job");
  if (ending != Ending::busy) return;
  if (says(*host.outcome(), "was lost as it started"))
    return sim::require(weather_ != Weather::mild, "a start stays in doubt without a fault");
  if (weather_ == Weather::undying && finds_run_of_today(host))
    throw Violation("a caller found the lock busy, where it had only to skip");
}

// Whoever is ahead of it records a start for which it is to skip, or makes way.
bool Scenario::finds_run_of_today(const Host& host) const {
  const auto blocks = [](const Host& each) { return each.lacks_command && each.plan().keep_on_failure; };
  if (std::ranges::any_of(hosts_, blocks) || referee_.run_rules().met_doubt(host.number())) return false;
  const Schedule& schedule = host.plan().schedule;
  return schedule.min_interval == 24h && !schedule.retry_failed && !schedule.force;
}

bool Scenario::all_ended() const { return std::ranges::all_of(hosts_, &Host::ended); }

bool Scenario::has_ephemerals() const {
  return std::ranges::any_of(ensemble_.truth().all(),
                             [](const auto& each) { return each.second.owner != 0; });
}

bool Scenario::has_durable() const {
  return std::ranges::any_of(ensemble_.truth().all(),
                             [](const auto& each) { return each.second.kind == NodeKind::durable_ticket; });
}

Host& Scenario::host(int number) { return *std::next(hosts_.begin(), number); }

Host& Scenario::any_host() { return host(static_cast<int>(world_.below(hosts_.size()))); }

Operator& Scenario::add_operator() {
  return operators_.emplace_back(
      world_, ensemble_, referee_.history(),
      AdminPlan{{{"0", "1", "2"}, timeout}, (plans_.persist ? 8 : 2) * timeout, {"", "/z"}},
      weather_ < Weather::slow);
}

std::optional<std::string> Scenario::any_name() {
  return world_.one_in(2) ? std::optional("a") : std::nullopt;
}

// Most often that of a ticket that is still there.
std::optional<Token> Scenario::any_token() {
  std::vector<Token> tokens;
  const bool present_only = !world_.one_in(4);
  for (const auto& [token, ticket] : referee_.history().tickets()) {
    if (ticket.lock == "a" && (!present_only || ticket.gone > world_.now())) tokens.push_back(token);
  }
  return tokens.empty() ? std::nullopt : std::optional(tokens[world_.below(tokens.size())]);
}

void Scenario::look() {
  if (plans_.theme == Theme::owners && world_.one_in(2)) return add_operator().check(plans_.any_owner());
  const auto token = any_token();
  token&& world_.one_in(2) ? add_operator().check(*token) : add_operator().status(any_name(), false);
}

}  // namespace zklock::sim
