#include "plans.h"

#include "core/runs/schedule.h"

namespace zklock::sim {

using namespace core;
using namespace std::chrono;

Plans::Plans(World& world)
    : theme(static_cast<Theme>(world.below(static_cast<int>(Theme::count)))),
      retry_failed(world.one_in(2)),
      durable(theme == Theme::owners || world.one_in(2)),
      contested(theme == Theme::election && !world.one_in(4)),
      world_(world),
      owners_lock_(
          std::array{Theme::exclusive, Theme::readers, Theme::slots, Theme::pins, Theme::supersede}.at(
              world.below(5))),
      span_(std::array{timeout / 2, timeout, 3 * timeout, Duration(24h)}.at(world.below(4))) {
  fences_ = !world.one_in(3);
  strangers = theme == Theme::slots && world.one_in(3);
  ranked = theme != Theme::election && world.one_in(3);
  steps = theme == Theme::owners && !world.one_in(3);
  roomy = steps && world.one_in(2);
  if (roomy) shortest = 2 * timeout;
  if (retry_failed && world.one_in(2)) attempts_ = 1 + world.below(3);
  if (theme == Theme::period) choose_calendar();
}

Plan Plans::draw_run() {
  Plan plan;
  plan.session = {{"0", "1", "2"}, timeout};
  plan.layout.root = "/z";
  plan.names = {"a"};
  plan.has_command = true;
  plan.leftovers = static_cast<Leftovers>(world_.below(4));
  plan.may_start_unkillable = world_.one_in(8);
  plan.kill_after = world_.up_to(2 * timeout);
  plan.live_line = world_.one_in(8);
  plan.continue_on_loss = world_.one_in(8);
  return plan;
}

Plan Plans::draw_step(const std::string& owner) {
  Plan plan = draw_run();
  plan.owner = owner;
  return plan;
}

Plan Plans::draw() {
  Plan plan = draw_run();
  choose_lock(theme == Theme::owners ? owners_lock_ : theme, plan);
  if (world_.one_in(6)) plan.wait = world_.one_in(3) && !plan.supersede ? 0s : world_.up_to(3 * timeout);
  if (world_.one_in(8)) plan.max_time = world_.up_to(2 * timeout);
  if (plan.wait == 0s) plan.connect_timeout = timeout;
  if (ranked && plan.wait != 0s && world_.one_in(2)) plan.priority = static_cast<int>(world_.below(5)) - 1;
  if ((theme == Theme::acquire && world_.one_in(2)) || (theme == Theme::owners && !world_.one_in(4))) {
    plan.purpose = Purpose::acquire;
    plan.has_command = plan.continue_on_loss = false;
    plan.info.detached = true;
  }
  if (theme == Theme::election) make_candidate(plan);
  if (plan.has_command && world_.one_in(4)) plan.stop_signal = SIGINT;
  if (records_runs()) choose_schedule(plan);
  if (plan.supersede && retry_failed && !world_.one_in(8)) {
    plan.info.order = world_.below(4);
    plan.schedule.force = world_.one_in(8);
    plan.schedule.record = plan.schedule.force && plan.has_command;
  }
  if (persist || (durable && plan.amends_ticket && !world_.one_in(4))) make_durable(plan);
  if (strangers && world_.one_in(3)) estrange(plan);
  return plan;
}

void Plans::estrange(Plan& plan) {
  plan.layout.root = "/y";
  plan.names = {"/z/locks/a"};
}

void Plans::choose_lock(Theme kind, Plan& plan) {
  switch (kind) {
    case Theme::readers: plan.kind.mode = world_.one_in(3) ? Mode::exclusive : Mode::shared; break;
    case Theme::slots:
    case Theme::pins:
      plan.slots = {"y", "x"};
      if (kind == Theme::pins && retry_failed) plan.slots.emplace_back("z");
      if (kind == Theme::pins && world_.one_in(2)) plan.pin = plan.slots[world_.below(2)];
      plan.kind = counted_kind(plan.slots);
      if (plan.pin || !world_.one_in(5)) break;
      plan.kind.mode = Mode::exclusive;
      plan.slots.clear();
      break;
    case Theme::two_locks:
      plan.names =
          std::vector<std::vector<std::string>>{{"a", "b"}, {"b", "a"}, {"a"}, {"b"}}[world_.below(4)];
      break;
    case Theme::supersede: plan.supersede = !world_.one_in(4); break;
    default: break;
  }
}

void Plans::choose_schedule(Plan& plan) {
  Schedule& schedule = plan.schedule;
  if (world_.one_in(16)) {
    schedule.record = true;
    return;
  }
  if (theme == Theme::once) {
    schedule.once = any_key();
  } else if (theme == Theme::interval || world_.one_in(8)) {
    schedule.min_interval = span_;
  } else {
    schedule.period.emplace();
    plan.connect_timeout = timeout;
    plan.connect_timeout_is_set = world_.one_in(4);
  }
  schedule.retry_failed = retry_failed && !schedule.once;
  schedule.attempts = attempts_;
  schedule.force = world_.one_in(6);
}

// Its clock may be changed, by more than a short period and by less than a long one.
void Plans::choose_calendar() {
  const auto length = floor<seconds>(span_);
  calendar_ = {length, world_.one_in(2) ? 0s : any_shift(length)};
  const ServerTime change = dawn + floor<seconds>(world_.up_to(4 * timeout));
  const seconds jump = std::array{0s, 0s, 3s, -3s}.at(world_.below(4));
  zone_ = [change, jump](ServerTime time) { return time < change ? 0s : jump; };
  discordant_ = world_.one_in(2);
}

// So that even a day ends while the hosts call.
seconds Plans::any_shift(seconds length) {
  return floor<seconds>(dawn.time_since_epoch() + world_.up_to(4 * timeout)) % length;
}

void Plans::date(Plan& plan, ServerTime called) {
  Calendar calendar = calendar_;
  TimeZone zone = zone_;
  if (discordant_ && world_.one_in(6)) calendar.length = floor<seconds>(world_.one_in(2) ? timeout : 24h);
  if (calendar.length != calendar_.length || (discordant_ && world_.one_in(6)))
    calendar.shift = any_shift(calendar.length);
  // With the second, short periods line up.
  if (discordant_ && world_.one_in(4))
    zone = [usual = zone_, more = world_.one_in(2) ? 1s : 12s](ServerTime time) {
      return usual(time) + more;
    };
  set_period(plan.schedule, calendar, zone, called);
  if (!world_.one_in(5)) return;
  Period period = *plan.schedule.period;
  for (auto back = world_.below(3); back > 0; --back)
    period = period_at(period.start.time - 1s, calendar, zone);
  set_backfill(plan.schedule, period);
}

void Plans::make_durable(Plan& plan) {
  const bool acquires = plan.purpose == Purpose::acquire;
  const Duration least = acquires ? shortest : timeout;
  plan.persist = persist.value_or(
      world_.one_in(5) ? forever : least + (world_.one_in(4) ? 0s : world_.up_to(2 * timeout)));
  plan.keep_on_failure = !acquires && world_.one_in(3);
  if (acquires) plan.max_time.reset();
  if (!acquires || theme != Theme::owners) return;
  plan.owner = any_owner();
  plan.schedule.force |= world_.one_in(4);
}

void Plans::make_candidate(Plan& plan) {
  plan.purpose = Purpose::lead;
  plan.has_command = world_.one_in(2);
  plan.leftovers = Leftovers::kill;
  plan.wait = plan.max_time = plan.connect_timeout = std::nullopt;
  plan.live_line = plan.continue_on_loss = false;
  plan.hooks = {"up", "down", "follow", std::nullopt, std::nullopt, timeout, timeout / 2};
  if (world_.one_in(2)) plan.hooks.check = "check";
  if (world_.one_in(6)) plan.hooks.on_demote.reset();
  if (world_.one_in(8) != fences_) plan.hooks.fence = "fence";
  plan.info.fences = plan.hooks.fence.has_value();
  plan.hooks.check_fall = world_.one_in(2) ? 1 : 2;
  if (world_.one_in(4)) plan.hooks.check_timeout = timeout / 4;
  // As under --compat curator-latch.
  plan.amends_ticket = persist || !world_.one_in(8);
  if (!plan.amends_ticket) return;
  plan.info.candidate.emplace();
  if (!contested) return;
  plan.info.candidate->priority = static_cast<int>(world_.below(3)) - 1;
  plan.hooks.check_rise = world_.one_in(4) ? 2 : 1;
}

}  // namespace zklock::sim
