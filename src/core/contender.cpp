#include "core/contender.h"

#include <fmt/format.h>

#include "core/text.h"
#include "core/values.h"

namespace zklock::core {
namespace {

using namespace std::chrono_literals;

// How long one that is in a hurry to exit still tries to take its ticket along.
constexpr Duration parting = 1s;

Ending ending_of(const Tenure& tenure) {
  switch (tenure.cause()) {
    case Cause::overran: return Ending::overran;
    case Cause::evicted: return Ending::evicted;
    case Cause::lapsed:
    case Cause::gone:
    case Cause::abandoned: return Ending::lost;
    default: return tenure.command_exit() ? Ending::ran : Ending::done;
  }
}

RunResult result_of(const Outcome& outcome, const Tenure& tenure) {
  switch (outcome.ending) {
    case Ending::ran:
      if (!outcome.exit.success()) return RunResult::failed;
      return tenure.interrupted() ? RunResult::interrupted : RunResult::succeeded;
    case Ending::overran: return RunResult::overran;
    case Ending::evicted: return RunResult::evicted;
    default: return RunResult::lost;
  }
}

}  // namespace

Contender::Contender(Plan plan, Time now) : plan_(std::move(plan)), session_(agenda_, plan_.session) {
  agenda_.open(now);
  if (plan_.inherited) {
    inherit(*plan_.inherited);
    return;
  }
  if (plan_.purpose == Purpose::lead) campaign_.emplace(agenda_, plan_);
  waiter_.emplace(agenda_, session_, plan_, claim_, campaign_);
}

void Contender::inherit(const Estate& estate) {
  if (estate.has_session) session_.inherit(estate.lease);
  lease_ = estate.lease;
  outcome_.token = estate.token;
  if (!estate.owes_demote) plan_.hooks.on_demote.reset();
  const Environment environment{{"ZKLOCK_NAME", plan_.names.front()},
                                {"ZKLOCK_TOKEN", std::to_string(estate.token.value_or(0))},
                                {"ZKLOCK_ID", plan_.info.id.value_or("")}};
  tenure_.emplace(agenda_, plan_, lease_, environment).inherit(estate.has_tree);
  vigil_.emplace(agenda_, session_);
  state_ = Holding{agenda_.now()};
}

Step Contender::step(Time now, std::span<const Event> events) {
  agenda_.open(now);
  if (tenure_) tenure_->open_step();
  for (const Event& event : events) std::visit([this](const auto& each) { handle(each); }, event);
  if (is<Waiting>(state_)) wait();
  if (is<Holding>(state_)) hold();
  if (is<Recording>(state_)) record();
  if (is<Retracting>(state_)) retract();
  if (session_.advance() == Session::News::ended) session_ended();
  if (is<Releasing>(state_)) await_release();
  return agenda_.close();
}

Estate Contender::estate() const {
  if (is<Holding>(state_)) {
    Estate estate{session_.alive(), true, tenure_->owes_demote(), outcome_.token, lease_};
    if (tenure_->demoting() && tenure_->command_finished_unasked()) {
      estate.outcome = Outcome{Ending::ran, *tenure_->command_exit(), outcome_.token};
    }
    return estate;
  }
  Outcome outcome = outcome_;
  if (is<Waiting>(state_)) {
    outcome = {Ending::system_error, {exit_code(Ending::system_error)}};
    outcome.stand_again = campaign_.has_value();
    outcome.failed_terms = plan_.failed_terms + 1;
  }
  return {session_.alive(), false, false, outcome_.token, session_.span(), outcome};
}

void Contender::handle(const LinkEvent& event) {
  const Session::News news = session_.handle(event);
  if (news == Session::News::connected) {
    if (claim_) claim_->reconnected();
    if (retraction_) retraction_->reconnected();
    if (vigil_) vigil_->reconnected();
  }
  if (const auto* change = std::get_if<Changed>(&event); change != nullptr && claim_)
    claim_->changed(*change);
  if (news == Session::News::ended) session_ended();
}

void Contender::session_ended() {
  if (is<Waiting>(state_)) return waiter_->session_ended();
  claim_.reset();
  if (is<Retracting>(state_)) return;
  session_.close();
  tenure_->stop(Cause::gone, "its session has expired");
}

void Contender::handle(const Exited& event) {
  if (campaign_) campaign_->exited(event);
  if (tenure_) {
    tenure_->exited(event);
  } else if (event.role == Role::command) {
    interrupt(event.exit.signal);
  }
}

void Contender::handle(const TreeEmpty& /*event*/) {
  if (tenure_) tenure_->tree_emptied();
}

void Contender::handle(const Suspended& event) {
  if (waiter_) waiter_->suspended(event.stopped);
}

void Contender::handle(const Signalled& event) {
  if (is_job_control(event.signal)) {
    if (!event.delivered) agenda_.add(Forward{event.signal});
  } else if (is<Holding>(state_)) {
    tenure_->signalled(event);
  } else if (asks_to_end(event, plan_.purpose)) {
    interrupt(event.signal);
  }
}

void Contender::handle(const FrontGone& /*event*/) {
  front_gone_ = true;
  // Now nobody can tell when an inherited tree is gone, so its lock is left to expire.
  if (plan_.inherited && tenure_->sweeping()) return agenda_.finish();
  is<Holding>(state_) ? tenure_->stop(Cause::abandoned) : interrupt(0);
}

void Contender::handle(const OwnerGone& /*event*/) {
  if (is<Holding>(state_)) {
    tenure_->stop(Cause::finished);
  } else if (is<Waiting>(state_)) {
    give_up({Ending::interrupted, "cannot acquire the lock: the process given to --pid has ended"});
  }
}

void Contender::wait() {
  const Waiter::Verdict verdict = waiter_->advance();
  if (const auto* failure = std::get_if<Failure>(&verdict)) give_up(*failure);
  if (is<Waiter::Granted>(verdict)) begin_tenure();
}

void Contender::begin_tenure() {
  waiter_->leave();
  claim_->settle();
  outcome_.token = claim_->token(plan_.names.front());
  outcome_.slot = plan_.slots.size() == 1 ? 0 : claim_->slot();
  outcome_.waited = agenda_.now() - waiter_->since();
  agenda_.say(Level::detail, fmt::format("{} {} with token {}", campaign_ ? "leading" : "holding",
                                         quote(plan_.names.front()), *outcome_.token));
  state_ = Holding{agenda_.now()};
  lease_ = session_.span();
  tenure_.emplace(agenda_, plan_, lease_, environment()).begin();
  if (plan_.purpose == Purpose::acquire) agenda_.add(Publish{});
}

Environment Contender::environment() const {
  Environment environment;
  for (std::size_t i = 0; i < plan_.names.size(); ++i) {
    const std::string suffix = variable_suffix(i);
    environment.emplace_back("ZKLOCK_NAME" + suffix, plan_.names[i]);
    environment.emplace_back("ZKLOCK_TOKEN" + suffix, std::to_string(claim_->token(plan_.names[i])));
  }
  if (outcome_.slot) environment.emplace_back("ZKLOCK_SLOT", plan_.slots[*outcome_.slot]);
  if (campaign_) {
    environment.emplace_back("ZKLOCK_ID", plan_.info.id.value_or(""));
    environment.emplace_back("ZKLOCK_LEADER", plan_.info.id.value_or(""));
  }
  auto held = plan_.enclosing_ids;
  held.push_back(claim_->id());
  environment.emplace_back("ZKLOCK_HELD", fmt::format("{}", fmt::join(held, ",")));
  return environment;
}

void Contender::hold() {
  if (claim_) {
    lease_ = session_.span();
    session_.hurry_for(lease_.stop_at());
    if (claim_->gone())
      tenure_->stop(Cause::gone,
                    plan_.names.size() == 1 ? "its ticket was deleted" : "one of their tickets was deleted");
    if (const auto request = claim_->stop_request()) {
      request->kind == StopKind::release
          ? tenure_->stop(Cause::released)
          : tenure_->stop(Cause::evicted, "evicted by " + printable(request->by));
    }
  }
  if (campaign_ && tenure_->serving()) {
    campaign_->check_health();
    if (campaign_->unhealthy()) tenure_->stop(Cause::unhealthy, "the check has failed");
  }
  tenure_->advance();
  if (campaign_ && tenure_->cause() != Cause::none) {
    campaign_->withdraw();
    campaign_->announce("stepping down");
  } else if (campaign_) {
    campaign_->announce(tenure_->serving() ? "leader" : "elected; running on-elect", tenure_->serving());
  }
  if (tenure_->over()) return end_tenure();
  if (claim_) claim_->keep();
  if (vigil_) vigil_->advance({});
}

void Contender::end_tenure() {
  outcome_.ending = ending_of(*tenure_);
  outcome_.exit =
      outcome_.ending == Ending::ran ? *tenure_->command_exit() : Exit{exit_code(outcome_.ending)};
  if (outcome_.ending == Ending::done && (plan_.has_command || !campaign_)) {
    // Told to end before the command could start, or before acquire could hand over its token.
    outcome_.ending = Ending::interrupted;
    outcome_.exit = {exit_code(Ending::interrupted), tenure_->stop_signal()};
  }
  outcome_.held = agenda_.now() - std::get<Holding>(state_).since;
  outcome_.cut_short = !tenure_->command_finished_unasked() || outcome_.exit.signal != 0;
  outcome_.stand_again = plan_.purpose == Purpose::lead && !front_gone_ && tenure_->stop_signal() == 0 &&
                         !tenure_->command_finished_unasked();
  outcome_.failed_terms = tenure_->hook_failed() || plan_.inherited ? plan_.failed_terms + 1 : 0;
  if (plan_.inherited) outcome_ = plan_.inherited->outcome.value_or(outcome_);
  // With the lease run out, the ticket is about to expire anyway. Otherwise ride out a short outage, or
  // others would wait a whole session timeout; and try for longer if a result is at stake.
  const bool lapsed = agenda_.now() >= lease_.stop_at();
  const Duration effort = plan_.schedule.keeps_record() ? lease_.timeout : lease_.timeout / 3;
  const Time until = agenda_.now() + (lapsed ? parting : std::max(effort, parting));
  state_ = Recording{until};
  if (tenure_->stillborn() && plan_.schedule.keeps_record()) leave(until);
}

void Contender::record() {
  const Time until = std::get<Recording>(state_).until;
  const bool too_late = agenda_.due(until);
  const bool has_ticket = claim_ && !claim_->gone();
  if (has_ticket && plan_.schedule.keeps_record()) {
    Journal& journal = *claim_->journal();
    const auto& exit = tenure_->command_exit();
    const auto status = exit ? std::optional(exit->shell_status()) : std::nullopt;
    outcome_.recorded = journal.record_end(claim_->place(), result_of(outcome_, *tenure_), status);
    if (!*outcome_.recorded && !journal.failure() && !too_late) return claim_->keep();
  }
  if (plan_.schedule.keeps_record() && outcome_.token && !outcome_.recorded.value_or(false)) {
    outcome_.recorded = false;
    std::string why = has_ticket ? "ZooKeeper does not answer" : "the lock was lost first";
    if (has_ticket && claim_->journal()->failure()) why = claim_->journal()->failure()->message;
    agenda_.say(Level::error, fmt::format("cannot record the result of {}: {}; the run counts as crashed",
                                          quote(plan_.names.front()), why));
  }
  // The receipt stays if the hold was cut short, for release to find.
  const bool orderly = tenure_->cause() <= Cause::finished || tenure_->cause() == Cause::abandoned;
  if (has_ticket && orderly && claim_->receipt() != nullptr && !claim_->receipt()->withdraw() && !too_late)
    return;
  // A candidate cannot stand again without ZooKeeper, and must not queue behind its own old ticket.
  release(outcome_.stand_again ? never : std::max(until, agenda_.now() + parting / 4));
}

void Contender::give_up(const Failure& failure) {
  waiter_->leave();
  const bool conflict = failure.ending == Ending::busy || failure.ending == Ending::superseded;
  outcome_.ending = failure.ending;
  outcome_.exit.code = exit_code(failure.ending);
  outcome_.waited = agenda_.now() - waiter_->since();
  Level level = conflict ? Level::warning : Level::error;
  if (conflict && plan_.conflict_exit_code) outcome_.exit.code = *plan_.conflict_exit_code;
  if ((conflict && plan_.conflict_exit_code) || failure.ending == Ending::skipped) level = Level::detail;
  if (!failure.message.empty()) agenda_.say(level, failure.message);
  if (campaign_) campaign_->withdraw();
  const bool urgent = failure.ending == Ending::interrupted || failure.ending == Ending::unreachable;
  // A candidate does not give up for slow answers, but it must not block the others meanwhile.
  outcome_.stand_again = campaign_ && failure.ending == Ending::unreachable &&
                         !session_.rotation().hopeless() &&
                         (session_.ever_answered() || !plan_.connect_timeout);
  outcome_.failed_terms = plan_.failed_terms + 1;
  const bool quick = urgent && !waiter_->arrival().start_sent;
  leave(agenda_.now() + (quick ? parting : std::max(session_.span().timeout / 3, parting)));
}

// Without having run anything.
void Contender::leave(Time until) {
  if (!waiter_->arrival().start_sent) return release(until);
  retraction_.emplace(session_, plan_, waiter_->arrival());
  state_ = Retracting{until};
}

void Contender::retract() {
  const Time until = std::get<Retracting>(state_).until;
  const bool done = retraction_->advance();
  if (!done && !agenda_.due(until)) return;
  if (!done || retraction_->failure()) {
    agenda_.say(Level::error,
                fmt::format("cannot take back the start of {}, which never ran: {}; it may count as crashed",
                            quote(plan_.names.front()),
                            done ? retraction_->failure()->message : "ZooKeeper does not answer"));
  }
  release(std::max(until, agenda_.now() + parting / 4));
}

void Contender::interrupt(int signal) {
  if (is<Waiting>(state_)) {
    give_up({Ending::interrupted, ""});
    const bool steps_down = plan_.purpose == Purpose::lead && !plan_.has_command;
    outcome_.exit = steps_down ? Exit{} : Exit{outcome_.exit.code, signal};
    return;
  }
  std::visit(
      [this](auto& state) {
        if constexpr (requires { state.until; }) state.until = std::min(state.until, agenda_.now() + parting);
      },
      state_);
}

void Contender::release(Time until) {
  session_.hurry_for(until);
  session_.close();
  claim_.reset();
  state_ = Releasing{until};
}

void Contender::await_release() {
  if (!session_.closed()) {
    // Each handshake renews the session, so tries that get no further would keep its tickets for good.
    if (!agenda_.due(std::get<Releasing>(state_).until) && !session_.futility()) return;
    const bool known = outcome_.ending == Ending::lost || outcome_.ending == Ending::unreachable;
    agenda_.say(known ? Level::detail : Level::warning,
                fmt::format("cannot release {}: ZooKeeper does not answer; the ticket expires within {}",
                            quote(plan_.names.front()), format_duration(session_.span().timeout)));
  }
  agenda_.finish();
}

}  // namespace zklock::core
