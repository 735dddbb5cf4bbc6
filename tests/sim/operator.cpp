#include "operator.h"

#include <fmt/format.h>

#include "words.h"

namespace zklock::sim {

using namespace core;
using namespace std::chrono_literals;

Operator::Operator(World& world, Ensemble& ensemble, History& history, AdminPlan plan, bool mild)
    : world_(world),
      ensemble_(ensemble),
      history_(history),
      plan_(std::move(plan)),
      mild_(mild),
      began_(world.now()),
      link_{ensemble} {
  plan_.session.seed = world.below(UINT64_MAX);
  // A long round trip gives the lock time to change between two requests.
  if (!mild && world.one_in(2)) link_.peer.distance = world.up_to(timeout / 20);
  pauses_ = !mild && world.one_in(8);
  link_.peer.on_session = [this](SessionId session) { history_.actors[session] = actor_; };
  link_.peer.hear = [this](LinkEvent event) {
    if (is<Disconnected>(event) || is<SessionEnded>(event)) link_.hang_up();
    if (is<Reply>(event) && std::exchange(pauses_, false)) pause();
    events_.push_back(std::move(event));
    world_.after(world_.up_to(200us), [this] { step(); });
  };
}

void Operator::status(const std::optional<std::string>& only, bool watch) {
  plan_.watches = watch;
  only_ = only;
  on_publish_ = [this] { audit(began_).status(shown_ = locks_, only_); };
  begin(
      "status", [this](AdminContext& context) { return core::status(context, only_, false, locks_); },
      [](Ending ending) {
        if (ending != Ending::done && ending != Ending::unreachable) throw Violation("status failed");
      });
}

void Operator::check(Token token) {
  begin(
      "check",
      [token](AdminContext& context) {
        return core::check(context, {{"a", token}});
      },
      [this, token](Ending ending) {
        if (ending != Ending::unreachable) audit(began_).check(ending, token, last_request_);
      });
}

void Operator::check(const std::string& owner) {
  begin(
      "check " + owner,
      [owner](AdminContext& context) { return core::check(context, {{.name = "a", .owner = owner}}); },
      [this, owner](Ending ending) {
        if (ending != Ending::unreachable) audit(began_).check(ending, owner, last_request_);
      });
}

void Operator::check_leader(const std::string& id) {
  begin(
      "check --id " + id, [id](AdminContext& context) { return core::check_leader(context, "a", id); },
      [this, id](Ending ending) {
        if (ending != Ending::unreachable) audit(began_).check_leader(ending, id, last_request_);
      });
}

void Operator::hand_over(const std::string& id) {
  const StopPlan plan = stop_plan(StopKind::evict, std::nullopt, false);
  actor_.stop = plan;
  begin(
      "evict --to " + id, [plan, id](AdminContext& context) { return core::hand_over(context, plan, id); },
      [this, plan, id](Ending ending) { audit(began_).hand_over(ending, plan, id); });
}

void Operator::history(const RunRules& rules) {
  on_publish_ = [this, &rules] {
    rules.judge_history(found_, began_);
    judge_terms(history_, found_.terms, began_);
    judge_evictions(history_, found_.evictions, began_);
  };
  begin(
      "history",
      [this](AdminContext& context) {
        return core::history(
            context, "a", [](ServerTime /*time*/) { return 0s; }, found_);
      },
      [](Ending ending) {
        require(ending == Ending::done || ending == Ending::unreachable, "history failed");
      });
}

void Operator::check_success(const RunRules& rules) {
  begin(
      "check for a success",
      [this](AdminContext& context) { return core::check_success(context, "a", 24h, ensemble_.clock()); },
      [this, &rules](Ending ending) { rules.judge_success_check(ending, began_); });
}

void Operator::forget(const RunRules& rules, const std::optional<std::string>& key) {
  actor_ = {.forgets = true, .key = key};
  begin(
      "forget", [key](AdminContext& context) { return core::forget(context, "a", key); },
      [this, &rules, key](Ending ending) { rules.judge_forget(ending, key, began_); });
}

void Operator::tidy(const TidyPlan& plan) {
  actor_ = {.forgets = true, .tidies = plan, .since = began_};
  on_publish_ = [this, plan] {
    judge_tidying(history_, plan, std::ranges::count(std::exchange(forgotten_, {}), "a") > 0, began_);
  };
  begin(
      "forget --older-than",
      [this, plan](AdminContext& context) { return core::tidy(context, plan, forgotten_); },
      [](Ending ending) {
        require(ending == Ending::done || ending == Ending::unreachable, "tidying failed");
      });
}

void Operator::examine(Examination& examination, std::size_t server, const std::function<void()>& then) {
  actor_.examines = true;
  server_ = server;
  plan_.session.eager = false;
  examination.visits[server].server = std::to_string(server);
  plan_.session.servers = {std::to_string(server)};
  on_publish_ = [] {};
  begin(
      "doctor",
      [&examination, server](AdminContext& context) { return core::examine(context, examination, server); },
      [&examination, server, then](Ending ending) {
        examination.visits[server].outcome = {ending};
        then();
      });
}

Operator& Operator::slow_down(Duration round_trip) {
  link_.peer.distance = round_trip / 2;
  return *this;
}

StopPlan Operator::stop_plan(StopKind kind, std::optional<Token> token, bool force) {
  StopPlan plan{"a", token, {kind, std::to_string(plan_.session.seed)}, force};
  if (kind == StopKind::evict && plan_.session.seed % 2 == 0) plan.request.note = "stuck";
  if (kind == StopKind::evict && world_.one_in(4)) plan_.wait = world_.up_to(timeout);
  return plan;
}

void Operator::evict(std::optional<Token> token, bool force, const std::string& name) {
  StopPlan plan = stop_plan(StopKind::evict, token, force);
  plan.name = name;
  actor_.stop = plan;
  begin(
      "evict", [plan](AdminContext& context) { return core::evict(context, plan); },
      [this, plan](Ending ending) {
        audit(began_).evict(ending, plan);
        if (ending != Ending::done || !plan.request.note || plan.name != "a" || ensemble_.denies_anything())
          return;
        for (const auto& [each, ticket] : history_.tickets()) {
          if (ticket.lock == "a" && ticket.stop && ticket.stop->by == plan.request.by &&
              ticket.held < began_ && !history_.pins())
            history_.noted_evictions.emplace(each, world_.now());
        }
      });
}

void Operator::release(Token token) {
  const StopPlan plan = stop_plan(StopKind::release, token, false);
  actor_.stop = plan;
  TicketLife& ticket = history_.tickets().at(token);
  ++ticket.releases;
  begin(
      "release", [plan](AdminContext& context) { return core::release(context, plan); },
      [this, plan, released = ticket.released](Ending ending) {
        audit(began_).release(ending, plan, released, ensemble_.truth());
      });
}

void Operator::release(const std::string& owner) {
  StopPlan plan = stop_plan(StopKind::release, std::nullopt, false);
  plan.owner = owner;
  actor_.stop = plan;
  const int number = ++history_.releases[owner];

  begin(
      "release " + owner, [plan](AdminContext& context) { return core::release(context, plan); },
      [this, owner, number](Ending ending) {
        if (ending != Ending::unreachable)
          audit(began_).release(ending, owner, number == 1 && history_.releases[owner] == 1,
                                ensemble_.truth());
      });
}

void Operator::begin(const std::string& what, Admin::Command command, std::function<void(Ending)> judge) {
  world_.trace(fmt::format("operator {:x}: {}", plan_.session.seed % 4096, what));
  admin_.emplace(plan_, std::move(command));
  judge_ = std::move(judge);
  for (auto faults = mild_ ? 0 : world_.below(3); faults > 0; --faults) {
    world_.after(world_.up_to(16 * link_.peer.distance + 60ms), [this] { disturb(); });
  }
  require_keeping_up();
  step();
}

void Operator::disturb() {
  if (!admin_) return;
  const Duration length = world_.up_to(timeout);
  switch (world_.below(4)) {
    case 0: link_.cut(world_.now() + length); break;
    case 1: link_.reset(); break;
    case 2: link_.peer.lose_next_write_reply = true; break;
    default:
      if (link_.line) ensemble_.cut(link_.line->server, length, false);
  }
}

// Between two of its requests, while its server falls behind the others.
void Operator::pause() {
  const Duration length = world_.up_to(timeout / 2);
  ensemble_.cut(link_.line->server, 2 * length, false);
  paused_until_ = world_.now() + length;
  world_.at(paused_until_, [this] { step(); });
}

void Operator::require_keeping_up() {
  if (!admin_) return;
  const Moment calm_since = std::max({began_, ensemble_.troubled_until(), link_.peer.cut_until});
  if (plan_.watches && calm_since < world_.now() - 3 * timeout &&
      !audit(world_.now() - 2 * timeout).is_current(shown_, only_)) {
    throw Violation("status --watch has missed a change");
  }
  world_.after(timeout / 3, [this] { require_keeping_up(); });
}

void Operator::perform(const Action& action) {
  if (const auto* request = std::get_if<LinkAction>(&action)) {
    if (is<Send>(*request)) last_request_ = world_.now();
    if (is<Send>(*request) && world_.traced())
      world_.trace("operator: asks: " + in_words(std::get<Send>(*request).request));
    link_.perform(server_ && is<Dial>(*request) ? Dial{*server_} : *request);
  } else if (is<Publish>(action)) {
    on_publish_();
  } else if (is<Say>(action) && world_.traced()) {
    world_.trace(fmt::format("operator {:x}: {}", plan_.session.seed % 4096, std::get<Say>(action).text));
  }
}

void Operator::step() {
  if (!admin_ || world_.now() < paused_until_) return;
  const Work work = admin_->step(Time(world_.now()), std::exchange(events_, {}));
  for (const Action& action : work.actions) perform(action);
  if (work.done) {
    const Ending ending = admin_->outcome().ending;
    ending_ = ending;
    admin_.reset();
    link_.hang_up();
    // A second of grace, and one to close the session.
    sim::require(!plan_.wait || world_.now() <= std::max(began_ + *plan_.wait, paused_until_) + 2s + 1ms,
                 "an admin command ran past -w");
    if (mild_ && !plan_.wait && ending == Ending::unreachable)
      throw Violation("a short outage ended an admin command");
    if (ending == Ending::denied && ensemble_.denies_anything() && !server_) return;
    return judge_(ending);
  }
  if (work.wake == never ||
      std::exchange(wake_, work.wake.time_since_epoch()) == work.wake.time_since_epoch())
    return;
  world_.at(wake_, [this] { step(); });
}

bool Operator::content() const {
  return !admin_ || (plan_.watches && audit(world_.now()).is_current(shown_, only_));
}

}  // namespace zklock::sim
