#include "core/call/call.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "base/values.h"

namespace zklock::core {

Call::Call(Plan plan, Time now) : plan_(std::move(plan)), session_(step_, plan_.session) {
  step_.open(now);
  if (plan_.inherited) {
    inherit(*plan_.inherited);
    return;
  }
  if (plan_.purpose == Purpose::lead) election_.emplace(step_, zk_, plan_, demotion_, neighbours_);
  acquisition_.emplace(step_, session_, zk_, plan_, neighbours_, election_ ? &*election_ : nullptr);
  // This stands if the keeper is killed while it waits.
  decide({Ending::system_error, "its keeper process died"});
  checkpoint_.stand_again = election_.has_value();
  checkpoint_.past = {plan_.past.failed_terms + 1};
}

void Call::inherit(const Checkpoint& last) {
  if (last.has_session) session_.inherit(last.session);
  lease_ = last.lease;
  checkpoint_.hold.token = last.hold.token;
  checkpoint_.hold.slot = last.hold.slot;
  const Environment environment{{"ZKLOCK_NAME", plan_.names.front()},
                                {"ZKLOCK_TOKEN", std::to_string(last.hold.token.value_or(0))},
                                {"ZKLOCK_ID", plan_.info.id.value_or("")}};
  job_.emplace(step_, plan_, lease_, environment).inherit(last);
  heartbeat_.emplace(step_, session_);
  state_ = Holding{step_.now()};
}

Work Call::step(Time now, std::span<const Event> events) {
  step_.open(now);
  if (job_) job_->open_step();
  for (const Event& event : events) std::visit([this](const auto& each) { handle(each); }, event);
  if (const auto outcome = is<Waiting>(state_) ? acquisition_->advance() : std::nullopt) {
    outcome->ending == Ending::acquired ? begin_job() : give_up(*outcome);
  }
  if (is<Holding>(state_)) hold();
  demotion_.advance(may_demote_again());
  if (!is<Waiting>(state_)) zk_.advance();
  if (leaving_ && has_ticket()) attempt()->keep();
  if (session_.advance() == Session::News::ended) session_ended();
  // The session may have been given up just now.
  if (leaving_) zk_.advance();
  if (leaving_ && leaving_->done()) step_.finish();
  return step_.close();
}

// Hooks run one at a time, and one that is told to end starts no more.
bool Call::may_demote_again() {
  if (is<Holding>(state_) || (election_ && election_->following())) return false;
  return is<Waiting>(state_) ||
         (checkpoint_.stand_again && !std::get<Leaving>(state_).hurried && !leaving_->done());
}

void Call::decide(const Outcome& outcome) {
  checkpoint_.decide(outcome);
  message_ = outcome.message;
}

Checkpoint Call::checkpoint() const {
  Checkpoint now = checkpoint_;
  now.has_session = session_.alive();
  now.has_tree = is<Holding>(state_);
  now.owes_demote = now.has_tree && job_->owes_demote();
  now.free_of_debt = is_free_of_debt();
  now.term_is_clean = term_is_clean();
  now.session = session_.span();
  now.lease = job_ && (now.has_tree || plan_.persist) ? lease_ : session_.span();
  now.call = plan_.session.seed;
  now.stake = stake();
  now.past.debt = demotion_.debt();
  if (election_) now.past.term_of_former_self = election_->last_term().of_former_self();
  if (now.has_tree && job_->tree_has_ended() && job_->command_finished_unasked())
    now.decide({Ending::ran, "", *job_->command_exit()});
  return now;
}

Stake Call::stake() const {
  if (given_back_) return Stake::nothing;
  return acquisition_ ? acquisition_->stake() : plan_.inherited->stake;
}

bool Call::is_free_of_debt() const {
  return plan_.inherited ? plan_.inherited->free_of_debt : term_ && !term_->carries_debt();
}

bool Call::term_is_clean() const {
  if (job_ && job_->begun()) return job_->demoted() && (plan_.hooks.on_demote || is_free_of_debt());
  return plan_.inherited ? plan_.inherited->term_is_clean : is_free_of_debt();
}

void Call::handle(const LinkEvent& event) {
  const Session::News news = session_.handle(event);
  if (news == Session::News::connected) {
    zk_.reconnected();
    if (attempt() != nullptr) attempt()->reconnected();
    if (heartbeat_) heartbeat_->reconnected();
  }
  if (const auto* change = std::get_if<Changed>(&event)) {
    zk_.changed(*change);
    if (attempt() != nullptr) attempt()->changed(*change);
  }
  if (news == Session::News::ended) session_ended();
}

void Call::session_ended() {
  if (plan_.persist && !is<Waiting>(state_))
    return step_.say(Level::detail, "the session has ended, but the hold lasts; opening another");
  if (acquisition_) acquisition_->drop_attempt();
  if (is<Waiting>(state_)) return step_.say(Level::detail, "the session has expired; queueing again");
  if (needs_any_session_) return;
  session_.close();
  if (job_) job_->stop(StopReason::gone, "its session has expired");
}

void Call::handle(const Began& /*event*/) {
  if (is<Holding>(state_) && has_ticket())
    confirming_.emplace(acquisition_->runs().confirm_start(attempt()->position().own()));
}

void Call::handle(const Exited& event) {
  if (election_) election_->exited(event);
  demotion_.hook().exited(event);
  if (job_) {
    heed_tickets();
    job_->exited(event);
  } else if (event.role == Role::command) {
    interrupt(event.exit.signal);
  }
}

void Call::handle(const TreeEmpty& /*event*/) {
  heed_tickets();
  if (job_) job_->tree_emptied();
}

void Call::handle(const Surveyed& event) {
  heed_tickets();
  job_->surveyed(event);
}

void Call::handle(const Suspended& event) {
  if (acquisition_) acquisition_->suspended(event.stopped);
}

void Call::handle(const Signalled& event) {
  if (is_job_control(event.signal)) {
    if (!event.delivered) step_.add(Forward{event.signal});
  } else if (is<Holding>(state_)) {
    job_->signalled(event);
  } else if (asks_to_end(event, plan_.purpose)) {
    interrupt(event.signal);
  }
}

void Call::handle(const FrontGone& /*event*/) {
  front_gone_ = true;
  // Now nobody can tell when an inherited tree is gone, so its lock is left to expire.
  if (plan_.inherited && job_->ending_tree()) return step_.finish();
  is<Holding>(state_) ? job_->stop(StopReason::abandoned) : interrupt(0);
}

void Call::handle(const OwnerGone& /*event*/) {
  if (is<Holding>(state_)) {
    job_->stop(StopReason::finished);
  } else if (is<Waiting>(state_)) {
    give_up({Ending::interrupted, "cannot acquire the lock: the process given to --pid has ended"});
  }
}

void Call::handle(const TokenPrinted& /*event*/) {
  if (plan_.detaches() || !is<Holding>(state_)) return;
  checkpoint_.keeps_hold = true;
  job_->stop(StopReason::finished);
}

void Call::begin_job() {
  acquisition_->take_down_line();
  attempt()->position().settle();
  const Token token = attempt()->token(plan_.names.front());
  checkpoint_ = {.keeps_hold = plan_.keep_on_failure,
                 .hold = {token, plan_.slots.size() == 1 ? 0 : attempt()->slot(), acquisition_->waited()}};
  message_.clear();
  step_.say(Level::detail, fmt::format("holding {} with token {}", quote(plan_.names.front()), token));
  state_ = Holding{step_.now()};
  lease_ = attempt()->lease();
  job_.emplace(step_, plan_, lease_, environment());
  election_ ? void(term_.emplace(step_, zk_, plan_, *job_, attempt()->position().own())) : job_->begin();
  if (plan_.purpose == Purpose::acquire) step_.add(Publish{});
}

Environment Call::environment() {
  Environment environment;
  for (std::size_t i = 0; i < plan_.names.size(); ++i) {
    const std::string suffix = variable_suffix(i);
    environment.emplace_back("ZKLOCK_NAME" + suffix, plan_.names[i]);
    environment.emplace_back("ZKLOCK_TOKEN" + suffix, std::to_string(attempt()->token(plan_.names[i])));
  }
  if (const auto slot = checkpoint_.hold.slot) environment.emplace_back("ZKLOCK_SLOT", plan_.slots[*slot]);
  if (const auto& period = plan_.schedule.period)
    environment.emplace_back("ZKLOCK_PERIOD", format_local(period->start));
  if (election_) {
    environment.emplace_back("ZKLOCK_ID", plan_.info.id.value_or(""));
    environment.emplace_back("ZKLOCK_LEADER", plan_.info.id.value_or(""));
  }
  auto held = plan_.enclosing_ids;
  held.push_back(attempt()->id());
  environment.emplace_back("ZKLOCK_HELD", fmt::format("{}", fmt::join(held, ",")));
  return environment;
}

// Also ahead of any event that may end the job, or a loss that came with it would pass for a success.
void Call::heed_tickets() {
  if (!is<Holding>(state_) || attempt() == nullptr) return;
  if (attempt()->gone()) {
    job_->stop(StopReason::gone,
               plan_.names.size() == 1 ? "its ticket was deleted" : "one of their tickets was deleted");
  }
  const auto request = attempt()->stop_request();
  if (request && request->kind == StopKind::release) {
    job_->stop(StopReason::released);
  } else if (request) {
    job_->stop(StopReason::evicted, "evicted by " + printable(request->by));
  }
}

void Call::hold() {
  if (attempt() != nullptr) {
    lease_ = attempt()->lease();
    session_.hurry_for(lease_.stop_at());
  }
  if (!has_ticket()) confirming_.reset();
  heed_tickets();
  election_ ? lead() : job_->advance();
  if (job_->over()) return end_job();
  if (attempt() != nullptr) attempt()->keep();
  if (heartbeat_) heartbeat_->advance({});
}

void Call::lead() {
  Health& health = election_->health();
  term_->advance();
  if (job_->serving()) health.advance();
  if (!health.good() && job_->reason() == StopReason::none)
    job_->stop(StopReason::unhealthy, "the check has failed");
  job_->advance();
  if (attempt() != nullptr) attempt()->position().record_phase(job_->phase());
  if (job_->reason() != StopReason::none) election_->withdraw();
  if (const std::string role = job_->role(); !role.empty()) election_->announce(role);
}

void Call::end_job() {
  decide(job_->outcome());
  checkpoint_.hold.held = step_.now() - std::get<Holding>(state_).since;
  checkpoint_.cut_short = !job_->command_finished_unasked() || checkpoint_.exit.signal != 0;
  checkpoint_.stand_again = plan_.purpose == Purpose::lead && !front_gone_ && job_->stop_signal() == 0 &&
                            !job_->command_finished_unasked();
  checkpoint_.past = {
      .failed_terms = job_->hook_failed() || plan_.inherited ? plan_.past.failed_terms + 1 : 0,
      .healthy = election_ && election_->health().good(),
      .evicted = job_->reason() == StopReason::evicted};
  if (term_ && term_->barred_by())
    checkpoint_.past = {.healthy = checkpoint_.past.healthy, .barred_by = term_->barred_by()};
  if (plan_.keep_on_failure) checkpoint_.keeps_hold = job_->failed();
  if (plan_.inherited && plan_.inherited->decided) {
    checkpoint_ = *plan_.inherited;
    message_ = plan_.failure;
  }
  if (job_->demote_failed()) take_on_debt();
  // With the lease run out, the ticket is about to expire anyway. Otherwise ride out a short outage, or
  // others would wait a whole session timeout; and try for longer if a result or a durable hold is at stake.
  const bool lapsed = step_.now() >= lease_.stop_at();
  const Duration timeout = session_.span().timeout;
  const Duration effort = plan_.schedule.keeps_record() || plan_.persist ? timeout : timeout / 3;
  begin_leaving(lapsed ? parting : effort);
}

// A candidate whose command has ended by itself stays, for as long as that takes.
void Call::take_on_debt() {
  const bool ends = !checkpoint_.stand_again && checkpoint_.ending == Ending::ran;
  demotion_.owe({.token = *checkpoint_.hold.token,
                 .reason = job_->reason(),
                 .failures = 1,
                 .then_exit = ends ? std::optional(checkpoint_.exit) : std::nullopt});
  checkpoint_.stand_again = !front_gone_ && job_->stop_signal() == 0;
}

void Call::give_up(Outcome outcome) {
  acquisition_->take_down_line();
  const Ending ending = outcome.ending;
  const bool conflict = ending == Ending::busy || ending == Ending::superseded;
  Level level = conflict ? Level::warning : Level::error;
  if (conflict && plan_.conflict_exit_code) outcome.exit.code = *plan_.conflict_exit_code;
  if ((conflict && plan_.conflict_exit_code) || ending == Ending::skipped) level = Level::detail;
  denied_path_ = outcome.denied_path;
  if (!outcome.message.empty() && denied_path_.empty()) step_.say(level, outcome.message);
  if (election_) election_->withdraw();
  decide(outcome);
  checkpoint_.hold.waited = acquisition_->waited();
  // A candidate does not give up for slow answers, but it must not block the others meanwhile.
  checkpoint_.stand_again = election_ && ending == Ending::unreachable && !session_.servers().hopeless() &&
                            (session_.ever_answered() || !plan_.connect_timeout);
  const bool urgent = ending == Ending::interrupted || ending == Ending::unreachable;
  const bool quick =
      urgent && !acquisition_->runs().start_sent() && !demotion_.debt() && stake() != Stake::hold;
  begin_leaving(quick ? parting : session_.span().timeout / 3);
}

void Call::interrupt(int signal) {
  if (is<Waiting>(state_)) {
    const bool steps_down = plan_.purpose == Purpose::lead && !plan_.has_command;
    return give_up(
        {Ending::interrupted, "", steps_down ? Exit{} : Exit{exit_code(Ending::interrupted), signal}});
  }
  if (auto* leaving = std::get_if<Leaving>(&state_))
    *leaving = {std::min(leaving->until, step_.now() + parting), true};
}

}  // namespace zklock::core
