#include "core/call/call.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/invariant.h"
#include "core/election/term_record.h"
#include "core/front/job_control.h"
#include "core/session/denial.h"

namespace zklock::core {
namespace {

// A candidate that has once been connected never gives up, and the first keeper has told of the timeout.
Plan for_keeper(Plan plan, const Legacy& legacy) {
  if (legacy.past.has_stood) plan.connect_timeout.reset();
  if (legacy.past.has_stood || legacy.inherited) plan.session.tells_of_limit = false;
  // A ticket may come late from a handshake that was given up, just ahead of that session's close. So it must
  // go with the session, and send nobody away. A candidate would gain nothing.
  plan.session.eager = !plan.persist && !plan.supersede && plan.purpose != Purpose::lead && !legacy.inherited;
  return plan;
}

Environment variables_of(const Plan& plan, const Tickets& tickets, const Hold& hold) {
  Environment all;
  for (std::size_t i = 0; i < plan.names.size(); ++i)
    all.emplace_back("ZKLOCK_TOKEN" + variable_suffix(i), std::to_string(tickets.token(plan.names[i])));
  auto held = plan.enclosing_ids;
  hold.describe_to_job(tickets, all, held);
  if (plan.purpose == Purpose::lead) all.emplace_back("ZKLOCK_LEADER", plan.id());
  all.emplace_back("ZKLOCK_HELD", fmt::format("{}", fmt::join(held, ",")));
  return all;
}

}  // namespace

Call::Call(Plan plan, Legacy legacy, Time now)
    : legacy_(std::move(legacy)),
      plan_(for_keeper(std::move(plan), legacy_)),
      hold_(make_hold(part_, plan_,
                      fmt::format("{:016x}", inherited_ ? inherited_->call : plan_.session.seed),
                      inherited_ ? inherited_->stake : Stake::nothing)) {
  step_.open(now);
  if (inherited_) {
    inherit(*inherited_);
    return;
  }
  if (plan_.purpose == Purpose::lead) election_.emplace(part_, legacy_.past, legacy_.message, demotion_);
  acquisition_.emplace(part_, *hold_, runs_, election_ ? &*election_ : nullptr);
  // This stands if the keeper is killed while it waits.
  decide({Ending::system_error, "its keeper process died"});
  checkpoint_.stand_again = election_.has_value();
  checkpoint_.past = {.failed_terms = legacy_.past.failed_terms + 1};
}

Work Call::step(Time now, std::span<const Event> events) {
  step_.open(now);
  if (job_) job_->open_step();
  for (const Event& event : events) std::visit([this](const auto& each) { handle(each); }, event);
  const auto outcome = is<Waiting>(state_) ? acquisition_->advance() : std::nullopt;
  if (outcome && outcome->ending == Ending::acquired) begin_job();
  if (outcome && outcome->ending != Ending::acquired) give_up(*outcome);
  if (is<Holding>(state_)) advance_job();
  demotion_.advance(may_demote_again());
  if (!is<Waiting>(state_)) zk_.advance();
  if (departure_ && has_ticket()) attempt()->keep();
  if (session_.advance() == Session::News::ended) session_ended();
  // The session may have been given up just now.
  if (departure_) zk_.advance();
  if (departure_ && departure_->done()) step_.finish();
  Work work = step_.close();
  journal_.address(work.actions);
  return work;
}

Checkpoint Call::checkpoint() const {
  Checkpoint now = checkpoint_;
  now.has_session = session_.alive();
  now.has_tree = is<Holding>(state_);
  now.owes_demote = now.has_tree && job_->result().begun && !job_->demoted();
  now.free_of_debt = is_free_of_debt();
  now.term_is_clean = term_is_clean();
  now.session = now.lease = session_.span();
  if (job_) now.lease = now.has_tree ? lease_ : hold_->lease();
  now.call = plan_.session.seed;
  now.stake = hold_->stake();
  now.past.debt = demotion_.debt();
  if (election_) now.past.term_of_former_self = election_->last_term().of_former_self();
  if (now.has_tree && job_->tree_has_ended() && job_->result().finished_unasked)
    now.decide({Ending::ran, "", *job_->result().command_exit});
  return now;
}

void Call::decide(const Outcome& outcome) {
  checkpoint_.decide(outcome);
  message_ = outcome.message;
}

void Call::drop_attempt() {
  if (acquisition_) acquisition_->drop_attempt();
}

// What happens.

void Call::handle(const LinkEvent& event) {
  const Session::News news = session_.handle(event);
  if (news == Session::News::connected) {
    zk_.reconnected();
    if (attempt() != nullptr) attempt()->reconnected();
    if (heartbeat_) heartbeat_->reconnected();
  }
  if (const auto* change = std::get_if<Changed>(&event)) {
    zk_.changed(*change);
    if (tickets() != nullptr) tickets()->changed(*change);
  }
  if (news == Session::News::ended) session_ended();
}

void Call::session_ended() {
  if (!is<Waiting>(state_) && hold_->survives_session()) return;
  drop_attempt();
  if (is<Waiting>(state_)) {
    if (session_.ever_answered()) step_.say(Level::detail, "the session has expired; queueing again");
    return;
  }
  if (is<Leaving>(state_) && std::get<Leaving>(state_).needs_any_session) return;
  session_.close();
  if (job_) job_->stop(StopReason::gone, "its session has expired");
}

void Call::handle(const Began& /*event*/) {
  if (is<Holding>(state_) && has_ticket())
    std::get<Holding>(state_).confirming.emplace(runs_.confirm_start(tickets()->own()));
}

void Call::handle(const Exited& event) {
  journal_.exited(event);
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
  if (inherited_ && job_->ending_tree()) return step_.finish();
  if (is<Holding>(state_)) return job_->stop(StopReason::abandoned);
  interrupt(0);
}

void Call::handle(const PidEnded& /*event*/) {
  if (is<Holding>(state_)) job_->stop(StopReason::finished);
  if (is<Waiting>(state_))
    give_up({Ending::interrupted, "cannot acquire the lock: the process given to --pid has ended"});
}

void Call::handle(const TokenPrinted& /*event*/) {
  if (plan_.detaches() || !is<Holding>(state_)) return;
  checkpoint_.keeps_hold = true;
  job_->stop(StopReason::finished);
}

void Call::interrupt(int signal) {
  if (auto* leaving = std::get_if<Leaving>(&state_)) leaving->hurry();
  if (!is<Waiting>(state_)) return;
  const bool steps_down = plan_.purpose == Purpose::lead && !plan_.has_command;
  give_up({Ending::interrupted, "", steps_down ? Exit{} : Exit{exit_code(Ending::interrupted), signal}});
}

// The end of the wait.

void Call::give_up(Outcome outcome) {
  acquisition_->take_down_line();
  const Ending ending = outcome.ending;
  const bool conflict = ending == Ending::busy || ending == Ending::superseded;
  Level level = conflict ? Level::warning : Level::error;
  if (conflict && plan_.conflict_exit_code) outcome.exit.code = *plan_.conflict_exit_code;
  if ((conflict && plan_.conflict_exit_code) || ending == Ending::skipped) level = Level::detail;
  if (!outcome.message.empty() && outcome.denied_path.empty()) step_.say(level, outcome.message);
  if (election_) election_->withdraw();
  decide(outcome);
  checkpoint_.tally.waited = acquisition_->waited();
  // A candidate does not give up for slow answers, but it must not block the others meanwhile.
  checkpoint_.stand_again = election_ && ending == Ending::unreachable && !session_.servers().hopeless() &&
                            (session_.ever_answered() || !plan_.connect_timeout);
  const bool urgent = ending == Ending::interrupted || ending == Ending::unreachable;
  const bool quick = urgent && !runs_.start_sent() && !demotion_.debt() && hold_->stake() != Stake::hold;
  begin_leaving(quick ? Leaving::parting : session_.span().timeout / 3, outcome.denied_path);
}

void Call::begin_job() {
  // An acquire does not wait to see the queue again once it has marked its ticket.
  invariant(tickets()->complete() && (tickets()->last().holds() || tickets()->adopted ||
                                      (plan_.purpose == Purpose::acquire && tickets()->own().marked())),
            "a job begins out of turn");
  acquisition_->take_down_line();
  tickets()->last().stop_following();
  const Token token = tickets()->token(plan_.name());
  checkpoint_ = {.keeps_hold = plan_.keep_on_failure,
                 .tally = {token, plan_.slots.size() == 1 ? 0 : tickets()->slot, acquisition_->waited()}};
  message_.clear();
  step_.say(Level::detail, "holding {} with token {}", plan_.quoted(), token);
  journal_.acquired(*tickets(), checkpoint_.tally);
  state_.emplace<Holding>().since = step_.now();
  lease_ = hold_->lease();
  job_.emplace(part_, lease_, variables_of(plan_, *tickets(), *hold_));
  if (election_) term_.emplace(part_, tickets()->own());
  if (!election_) job_->begin();
  if (plan_.purpose == Purpose::acquire) step_.add(Publish{});
}

void Call::inherit(const Checkpoint& last) {
  if (last.has_session) session_.inherit(last.session);
  lease_ = last.lease;
  checkpoint_.tally = {last.tally.token, last.tally.slot};
  journal_.inherited(last.tally);
  const Environment token{{"ZKLOCK_TOKEN", std::to_string(last.tally.token.value_or(0))}};
  job_.emplace(part_, lease_, token).inherit(last);
  heartbeat_.emplace(step_, session_);
  state_.emplace<Holding>().since = step_.now();
  if (last.has_tree) std::get<Holding>(state_).keeping.emplace(hold_->keep_inherited());
}

// While it holds.

void Call::advance_job() {
  if (attempt() != nullptr) {
    lease_ = hold_->lease();
    session_.hurry_for(lease_.stop_at());
  }
  if (!has_ticket()) std::get<Holding>(state_).confirming.reset();
  heed_tickets();
  if (election_) lead();
  if (!election_) job_->advance();
  if (job_->over()) return end_job();
  invariant(!job_->serving() || plan_.continue_on_loss || guard().kill <= lease_.deadline(),
            "a job runs with no time set for its kill");
  if (attempt() != nullptr) attempt()->keep();
  if (heartbeat_) heartbeat_->advance({});
}

// Also ahead of any event that may end the job, or a loss that came with it would pass for a success.
void Call::heed_tickets() {
  if (!is<Holding>(state_) || tickets() == nullptr) return;
  if (tickets()->gone()) {
    job_->stop(StopReason::gone,
               plan_.names.size() == 1 ? "its ticket was deleted" : "one of their tickets was deleted");
  }
  const auto request = tickets()->stop_request();
  if (!request) return;
  if (request->kind == StopKind::release && !plan_.has_command) return job_->stop(StopReason::released);
  job_->stop(StopReason::evicted, describe(*request));
}

void Call::lead() {
  Health& health = election_->health();
  job_->open(*term_);
  if (job_->serving()) health.advance();
  if (!health.good() && !job_->stopping()) job_->stop(StopReason::unhealthy, "the check has failed");
  job_->advance();
  if (tickets() != nullptr) tickets()->record_phase(job_->phase());
  if (job_->stopping()) election_->withdraw();
  if (const std::string role = job_->role(); !role.empty()) election_->announce(role);
}

void Call::end_job() {
  const JobResult& job = job_->result();
  decide(job.outcome(plan_));
  checkpoint_.tally.held = step_.now() - std::get<Holding>(state_).since;
  checkpoint_.cut_short = !job.finished_unasked || checkpoint_.exit.signal != 0;
  checkpoint_.stand_again =
      plan_.purpose == Purpose::lead && !front_gone_ && job.stop_signal == 0 && !job.finished_unasked;
  checkpoint_.past = {.healthy = election_ && election_->health().good(),
                      .barred_by = term_ ? term_->barred_by() : std::nullopt};
  if (!checkpoint_.past.barred_by) {
    if (!job.failure.empty() || inherited_) checkpoint_.past.failed_terms = legacy_.past.failed_terms + 1;
    checkpoint_.past.evicted = job.reason == StopReason::evicted;
  }
  if (plan_.keep_on_failure) checkpoint_.keeps_hold = job.failed(plan_);
  if (inherited_ && inherited_->decided) {
    checkpoint_ = *inherited_;
    message_ = legacy_.message;
  }
  if (job.demote_failed) take_on_debt();
  // With the lease run out, ZooKeeper is hardly in reach. A result is worth trying for longer.
  if (step_.now() >= lease_.stop_at()) return begin_leaving(Leaving::parting);
  begin_leaving(plan_.schedule.keeps_record() ? session_.span().timeout : hold_->time_to_release());
}

// A candidate whose command has ended by itself stays, for as long as that takes.
void Call::take_on_debt() {
  const bool ends = !checkpoint_.stand_again && checkpoint_.ending == Ending::ran;
  demotion_.owe({.token = *checkpoint_.tally.token,
                 .reason = job_->result().reason,
                 .failures = 1,
                 .then_exit = ends ? std::optional(checkpoint_.exit) : std::nullopt});
  checkpoint_.stand_again = !front_gone_ && job_->result().stop_signal == 0;
}

// Hooks run one at a time, and one that is told to end starts no more.
bool Call::may_demote_again() {
  if (is<Holding>(state_) || (election_ && election_->following())) return false;
  return is<Waiting>(state_) ||
         (checkpoint_.stand_again && !std::get<Leaving>(state_).hurried() && !departure_->done());
}

bool Call::is_free_of_debt() const {
  return inherited_ ? inherited_->free_of_debt : term_ && !term_->carries_debt();
}

bool Call::term_is_clean() const {
  if (job_ && job_->result().begun) return job_->demoted() && (plan_.hooks.on_demote || is_free_of_debt());
  return inherited_ ? inherited_->term_is_clean : is_free_of_debt();
}

// Leaving. A call that never held does this too, and so does a keeper that has taken over.

void Call::begin_leaving(Duration effort, std::string denied_path) {
  invariant(!job_ || job_->over(), "the lock is released before the job is over");
  Leaving& leaving = state_.emplace<Leaving>(
      part_, checkpoint_.stand_again, [this] { return inherited_ ? !session_.closed() : has_ticket(); },
      [this] { drop_attempt(); });
  leaving.allow(std::max(effort, Leaving::parting));
  departure_.emplace(leave(leaving, std::move(denied_path)));
}

Task<> Call::leave(Leaving& leaving, std::string denied_path) {
  if (!denied_path.empty()) {
    co_await add_who_is_admitted(step_, zk_, denied_path, message_);
    step_.say(Level::error, message_);
  }
  if (job_ && journal_.in_doubt(job_->result())) {
    co_await journal_.settle_doubt(leaving, checkpoint_, message_, job_->result());
  } else if (!inherited_ || inherited_->has_tree || !inherited_->tally.token) {
    journal_.ended(checkpoint_, message_, job_ ? &job_->result() : nullptr);
  }
  const std::function<void()> missing = [this] { ticket_is_gone(); };
  if (may_hide_a_loss() && has_ticket() && session_.seems_cut_off())
    co_await leaving.attend(look_for(zk_, tickets()->entries(), false, missing), true);
  co_await finish_run(leaving);
  co_await finish_candidacy(leaving);
  if (job_ && tickets() != nullptr && tickets()->gone()) ticket_is_gone();

  Release how{
      checkpoint_.tally, {}, job_ && job_->result().in_order() && has_ticket(), checkpoint_.keeps_hold};
  if (tickets() != nullptr && tickets()->complete()) how.tickets = tickets()->entries();
  if (may_hide_a_loss()) how.missing = missing;
  const bool ticket_is_left = co_await hold_->release(leaving, how);

  leaving.allow_more(job_ && leaving.stands_again);
  // A server logs a warning if its client has left before it can answer.
  if (close_is_a_formality()) leaving.allow(std::chrono::milliseconds(5));
  session_.close();
  drop_attempt();
  // Each handshake renews the session, so tries that get no further would keep its tickets for good.
  co_await zk_.until([&] { return session_.closed() || leaving.time_is_up() || session_.no_progress(); });
  if (ticket_is_left && !session_.closed()) {
    const bool known = checkpoint_.ending == Ending::lost || checkpoint_.ending == Ending::unreachable;
    step_.say(known ? Level::detail : Level::warning,
              "cannot release {}: ZooKeeper does not answer; the ticket expires within {}", plan_.quoted(),
              format_duration(session_.span().timeout));
  }
  co_await zk_.until([this] { return !demotion_.hook().running(); });
  co_return Done{};
}

Task<> Call::finish_run(Leaving& leaving) {
  Tally& tally = checkpoint_.tally;
  if (runs_.start_sent() && (!job_ || job_->result().never_began))
    co_return co_await runs_.take_back(leaving);
  if (!plan_.schedule.keeps_record() || !tally.token || tally.recorded.value_or(false)) co_return Done{};
  const Entry* holder = has_ticket() ? &tickets()->own() : nullptr;
  tally.recorded =
      co_await runs_.finish(leaving, holder, job_->result().of_run(plan_), job_->result().command_exit);
  co_return Done{};
}

Task<> Call::finish_candidacy(Leaving& leaving) {
  if (demotion_.debt()) {
    if (!job_) drop_attempt();
    co_await demotion_.finish(leaving, job_ && job_->result().demote_failed);
    // Whoever has stopped zklock must not take the host for safe.
    if (!leaving.stands_again && demotion_.unpaid())
      decide({Ending::system_error, "its on-demote is still owed"});
  } else if (term_is_clean()) {
    co_await finish_term(step_, zk_, plan_, leaving, *checkpoint_.tally.token, job_->result().reason);
  }
  co_return Done{};
}

// The session has only a companion. Were the close lost, that would still go long before the hold can expire.
bool Call::close_is_a_formality() const {
  return plan_.purpose == Purpose::acquire && plan_.persist >= 2 * session_.span().timeout &&
         checkpoint_.keeps_hold && hold_->stake() == Stake::nothing && session_.connected() &&
         !session_.awaits_write();
}

bool Call::may_hide_a_loss() const {
  return checkpoint_.ending == Ending::ran && plan_.purpose == Purpose::run && !plan_.continue_on_loss;
}

// A ticket that is gone sooner than it could expire was deleted, and maybe while the job ran.
void Call::ticket_is_gone() {
  if (!may_hide_a_loss() || step_.now() >= lease_.deadline()) return;
  decide({Ending::lost, "its ticket was deleted while ZooKeeper was out of reach"});
  step_.say(Level::error, "lost lock {}: {}", plan_.quoted(), message_);
  journal_.ended(checkpoint_, message_, &job_->result());
}

}  // namespace zklock::core
