#include "core/call/call.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "base/values.h"

namespace zklock::core {
namespace {

using namespace std::chrono_literals;

// How long one that is in a hurry to exit still tries to take its ticket along.
constexpr Duration parting = 1s;

Ending ending_of(const Job& job) {
  switch (job.reason()) {
    case StopReason::overran: return Ending::overran;
    case StopReason::evicted: return Ending::evicted;
    case StopReason::lapsed:
    case StopReason::gone:
    case StopReason::abandoned: return Ending::lost;
    default: return job.command_exit() ? Ending::ran : Ending::done;
  }
}

RunResult result_of(const Outcome& outcome, const Job& job) {
  switch (outcome.ending) {
    case Ending::ran:
      if (!outcome.exit.success()) return RunResult::failed;
      return job.interrupted() ? RunResult::interrupted : RunResult::succeeded;
    case Ending::overran: return RunResult::overran;
    case Ending::evicted: return RunResult::evicted;
    default: return RunResult::lost;
  }
}

}  // namespace

Call::Call(Plan plan, Time now) : plan_(std::move(plan)), session_(step_, plan_.session) {
  step_.open(now);
  if (plan_.inherited) {
    inherit(*plan_.inherited);
    return;
  }
  if (plan_.purpose == Purpose::lead) election_.emplace(step_, plan_);
  acquisition_.emplace(step_, session_, plan_, attempt_, election_);
}

void Call::inherit(const Checkpoint& checkpoint) {
  if (checkpoint.has_session) session_.inherit(checkpoint.lease);
  lease_ = checkpoint.lease;
  outcome_.token = checkpoint.token;
  if (!checkpoint.owes_demote) plan_.hooks.on_demote.reset();
  const Environment environment{{"ZKLOCK_NAME", plan_.names.front()},
                                {"ZKLOCK_TOKEN", std::to_string(checkpoint.token.value_or(0))},
                                {"ZKLOCK_ID", plan_.info.id.value_or("")}};
  job_.emplace(step_, plan_, lease_, environment).inherit(checkpoint.has_tree);
  heartbeat_.emplace(step_, session_);
  state_ = Holding{step_.now()};
}

Work Call::step(Time now, std::span<const Event> events) {
  step_.open(now);
  if (job_) job_->open_step();
  for (const Event& event : events) std::visit([this](const auto& each) { handle(each); }, event);
  if (is<Waiting>(state_)) wait();
  if (is<Holding>(state_)) hold();
  if (is<Recording>(state_)) record();
  if (is<Retracting>(state_)) retract();
  if (session_.advance() == Session::News::ended) session_ended();
  if (is<Releasing>(state_)) await_release();
  return step_.close();
}

Checkpoint Call::checkpoint() const {
  if (is<Holding>(state_)) {
    Checkpoint checkpoint{session_.alive(), true, job_->owes_demote(), outcome_.token, lease_};
    if (job_->demoting() && job_->command_finished_unasked()) {
      checkpoint.outcome = Outcome{Ending::ran, *job_->command_exit(), outcome_.token};
    }
    return checkpoint;
  }
  Outcome outcome = outcome_;
  if (is<Waiting>(state_)) {
    outcome = {Ending::system_error, {exit_code(Ending::system_error)}};
    outcome.stand_again = election_.has_value();
    outcome.failed_terms = plan_.failed_terms + 1;
  }
  return {session_.alive(), false, false, outcome_.token, session_.span(), outcome};
}

void Call::handle(const LinkEvent& event) {
  const Session::News news = session_.handle(event);
  if (news == Session::News::connected) {
    if (attempt_) attempt_->reconnected();
    if (retraction_) retraction_->reconnected();
    if (heartbeat_) heartbeat_->reconnected();
  }
  if (const auto* change = std::get_if<Changed>(&event); change != nullptr && attempt_)
    attempt_->changed(*change);
  if (news == Session::News::ended) session_ended();
}

void Call::session_ended() {
  if (is<Waiting>(state_)) return acquisition_->session_ended();
  attempt_.reset();
  if (is<Retracting>(state_)) return;
  session_.close();
  job_->stop(StopReason::gone, "its session has expired");
}

void Call::handle(const Exited& event) {
  if (election_) election_->exited(event);
  if (job_) {
    job_->exited(event);
  } else if (event.role == Role::command) {
    interrupt(event.exit.signal);
  }
}

void Call::handle(const TreeEmpty& /*event*/) {
  if (job_) job_->tree_emptied();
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

void Call::wait() {
  const Acquisition::Verdict verdict = acquisition_->advance();
  if (const auto* failure = std::get_if<Failure>(&verdict)) give_up(*failure);
  if (is<Acquisition::Granted>(verdict)) begin_job();
}

void Call::begin_job() {
  acquisition_->leave();
  attempt_->settle();
  outcome_.token = attempt_->token(plan_.names.front());
  outcome_.slot = plan_.slots.size() == 1 ? 0 : attempt_->slot();
  outcome_.waited = step_.now() - acquisition_->since();
  step_.say(Level::detail, fmt::format("{} {} with token {}", election_ ? "leading" : "holding",
                                       quote(plan_.names.front()), *outcome_.token));
  state_ = Holding{step_.now()};
  lease_ = session_.span();
  job_.emplace(step_, plan_, lease_, environment()).begin();
  if (plan_.purpose == Purpose::acquire) step_.add(Publish{});
}

Environment Call::environment() const {
  Environment environment;
  for (std::size_t i = 0; i < plan_.names.size(); ++i) {
    const std::string suffix = variable_suffix(i);
    environment.emplace_back("ZKLOCK_NAME" + suffix, plan_.names[i]);
    environment.emplace_back("ZKLOCK_TOKEN" + suffix, std::to_string(attempt_->token(plan_.names[i])));
  }
  if (outcome_.slot) environment.emplace_back("ZKLOCK_SLOT", plan_.slots[*outcome_.slot]);
  if (election_) {
    environment.emplace_back("ZKLOCK_ID", plan_.info.id.value_or(""));
    environment.emplace_back("ZKLOCK_LEADER", plan_.info.id.value_or(""));
  }
  auto held = plan_.enclosing_ids;
  held.push_back(attempt_->id());
  environment.emplace_back("ZKLOCK_HELD", fmt::format("{}", fmt::join(held, ",")));
  return environment;
}

void Call::hold() {
  if (attempt_) {
    lease_ = session_.span();
    session_.hurry_for(lease_.stop_at());
    if (attempt_->gone())
      job_->stop(StopReason::gone,
                 plan_.names.size() == 1 ? "its ticket was deleted" : "one of their tickets was deleted");
    if (const auto request = attempt_->stop_request()) {
      request->kind == StopKind::release
          ? job_->stop(StopReason::released)
          : job_->stop(StopReason::evicted, "evicted by " + printable(request->by));
    }
  }
  if (election_ && job_->serving()) {
    election_->check_health();
    if (election_->unhealthy()) job_->stop(StopReason::unhealthy, "the check has failed");
  }
  job_->advance();
  if (election_ && job_->reason() != StopReason::none) {
    election_->withdraw();
    election_->announce("stepping down");
  } else if (election_) {
    election_->announce(job_->serving() ? "leader" : "elected; running on-elect", job_->serving());
  }
  if (job_->over()) return end_job();
  if (attempt_) attempt_->keep();
  if (heartbeat_) heartbeat_->advance({});
}

void Call::end_job() {
  outcome_.ending = ending_of(*job_);
  outcome_.exit = outcome_.ending == Ending::ran ? *job_->command_exit() : Exit{exit_code(outcome_.ending)};
  if (outcome_.ending == Ending::done && (plan_.has_command || !election_)) {
    // Told to end before the command could start, or before acquire could hand over its token.
    outcome_.ending = Ending::interrupted;
    outcome_.exit = {exit_code(Ending::interrupted), job_->stop_signal()};
  }
  outcome_.held = step_.now() - std::get<Holding>(state_).since;
  outcome_.cut_short = !job_->command_finished_unasked() || outcome_.exit.signal != 0;
  outcome_.stand_again = plan_.purpose == Purpose::lead && !front_gone_ && job_->stop_signal() == 0 &&
                         !job_->command_finished_unasked();
  outcome_.failed_terms = job_->hook_failed() || plan_.inherited ? plan_.failed_terms + 1 : 0;
  if (plan_.inherited) outcome_ = plan_.inherited->outcome.value_or(outcome_);
  // With the lease run out, the ticket is about to expire anyway. Otherwise ride out a short outage, or
  // others would wait a whole session timeout; and try for longer if a result is at stake.
  const bool lapsed = step_.now() >= lease_.stop_at();
  const Duration effort = plan_.schedule.keeps_record() ? lease_.timeout : lease_.timeout / 3;
  const Time until = step_.now() + (lapsed ? parting : std::max(effort, parting));
  state_ = Recording{until};
  if (job_->never_began() && plan_.schedule.keeps_record()) leave(until);
}

void Call::record() {
  const Time until = std::get<Recording>(state_).until;
  const bool too_late = step_.wait_until(until);
  const bool has_ticket = attempt_ && !attempt_->gone();
  if (has_ticket && plan_.schedule.keeps_record()) {
    Journal& journal = *attempt_->journal();
    const auto& exit = job_->command_exit();
    const auto status = exit ? std::optional(exit->shell_status()) : std::nullopt;
    outcome_.recorded = journal.record_end(attempt_->position(), result_of(outcome_, *job_), status);
    if (!*outcome_.recorded && !journal.failure() && !too_late) return attempt_->keep();
  }
  if (plan_.schedule.keeps_record() && outcome_.token && !outcome_.recorded.value_or(false)) {
    outcome_.recorded = false;
    std::string why = has_ticket ? "ZooKeeper does not answer" : "the lock was lost first";
    if (has_ticket && attempt_->journal()->failure()) why = attempt_->journal()->failure()->message;
    step_.say(Level::error, fmt::format("cannot record the result of {}: {}; the run counts as crashed",
                                        quote(plan_.names.front()), why));
  }
  // The receipt stays if the hold was cut short, for release to find.
  const bool orderly = job_->reason() <= StopReason::finished || job_->reason() == StopReason::abandoned;
  if (has_ticket && orderly && attempt_->receipt() != nullptr && !attempt_->receipt()->withdraw() &&
      !too_late)
    return;
  // A candidate cannot stand again without ZooKeeper, and must not queue behind its own old ticket.
  release(outcome_.stand_again ? never : std::max(until, step_.now() + parting / 4));
}

void Call::give_up(const Failure& failure) {
  acquisition_->leave();
  const bool conflict = failure.ending == Ending::busy || failure.ending == Ending::superseded;
  outcome_.ending = failure.ending;
  outcome_.exit.code = exit_code(failure.ending);
  outcome_.waited = step_.now() - acquisition_->since();
  Level level = conflict ? Level::warning : Level::error;
  if (conflict && plan_.conflict_exit_code) outcome_.exit.code = *plan_.conflict_exit_code;
  if ((conflict && plan_.conflict_exit_code) || failure.ending == Ending::skipped) level = Level::detail;
  if (!failure.message.empty()) step_.say(level, failure.message);
  if (election_) election_->withdraw();
  const bool urgent = failure.ending == Ending::interrupted || failure.ending == Ending::unreachable;
  // A candidate does not give up for slow answers, but it must not block the others meanwhile.
  outcome_.stand_again = election_ && failure.ending == Ending::unreachable &&
                         !session_.servers().hopeless() &&
                         (session_.ever_answered() || !plan_.connect_timeout);
  outcome_.failed_terms = plan_.failed_terms + 1;
  const bool quick = urgent && !acquisition_->arrival().start_sent;
  leave(step_.now() + (quick ? parting : std::max(session_.span().timeout / 3, parting)));
}

// Without having run anything.
void Call::leave(Time until) {
  if (!acquisition_->arrival().start_sent) return release(until);
  retraction_.emplace(session_, plan_, acquisition_->arrival());
  state_ = Retracting{until};
}

void Call::retract() {
  const Time until = std::get<Retracting>(state_).until;
  const bool done = retraction_->advance();
  if (!done && !step_.wait_until(until)) return;
  if (!done || retraction_->failure()) {
    step_.say(Level::error,
              fmt::format("cannot take back the start of {}, which never ran: {}; it may count as crashed",
                          quote(plan_.names.front()),
                          done ? retraction_->failure()->message : "ZooKeeper does not answer"));
  }
  release(std::max(until, step_.now() + parting / 4));
}

void Call::interrupt(int signal) {
  if (is<Waiting>(state_)) {
    give_up({Ending::interrupted, ""});
    const bool steps_down = plan_.purpose == Purpose::lead && !plan_.has_command;
    outcome_.exit = steps_down ? Exit{} : Exit{outcome_.exit.code, signal};
    return;
  }
  std::visit(
      [this](auto& state) {
        if constexpr (requires { state.until; }) state.until = std::min(state.until, step_.now() + parting);
      },
      state_);
}

void Call::release(Time until) {
  session_.hurry_for(until);
  session_.close();
  attempt_.reset();
  state_ = Releasing{until};
}

void Call::await_release() {
  if (!session_.closed()) {
    // Each handshake renews the session, so tries that get no further would keep its tickets for good.
    if (!step_.wait_until(std::get<Releasing>(state_).until) && !session_.no_progress()) return;
    const bool known = outcome_.ending == Ending::lost || outcome_.ending == Ending::unreachable;
    step_.say(known ? Level::detail : Level::warning,
              fmt::format("cannot release {}: ZooKeeper does not answer; the ticket expires within {}",
                          quote(plan_.names.front()), format_duration(session_.span().timeout)));
  }
  step_.finish();
}

}  // namespace zklock::core
