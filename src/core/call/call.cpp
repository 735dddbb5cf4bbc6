#include "core/call/call.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "base/values.h"
#include "core/lock/receipt.h"

namespace zklock::core {
namespace {

using namespace std::chrono_literals;

// How long one that is in a hurry to exit still tries to take its ticket along.
constexpr Duration parting = 1s;

}  // namespace

Call::Call(Plan plan, Time now) : plan_(std::move(plan)), session_(step_, plan_.session) {
  step_.open(now);
  if (plan_.inherited) {
    inherit(*plan_.inherited);
    return;
  }
  if (plan_.purpose == Purpose::lead) election_.emplace(step_, plan_);
  acquisition_.emplace(step_, session_, zk_, plan_, election_ ? &*election_ : nullptr);
  // This stands if the keeper is killed while it waits.
  checkpoint_.decide({Ending::system_error});
  checkpoint_.stand_again = election_.has_value();
  checkpoint_.failed_terms = plan_.failed_terms + 1;
}

void Call::inherit(const Checkpoint& last) {
  if (last.has_session) session_.inherit(last.lease);
  lease_ = last.lease;
  checkpoint_.hold.token = last.hold.token;
  if (!last.owes_demote) plan_.hooks.on_demote.reset();
  const Environment environment{{"ZKLOCK_NAME", plan_.names.front()},
                                {"ZKLOCK_TOKEN", std::to_string(last.hold.token.value_or(0))},
                                {"ZKLOCK_ID", plan_.info.id.value_or("")}};
  job_.emplace(step_, plan_, lease_, environment).inherit(last.has_tree);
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
  if (leaving_) zk_.advance();
  if (leaving_ && has_ticket()) attempt()->keep();
  if (session_.advance() == Session::News::ended) session_ended();
  // The session may have been given up just now.
  if (leaving_) zk_.advance();
  if (leaving_ && leaving_->done()) step_.finish();
  return step_.close();
}

Checkpoint Call::checkpoint() const {
  Checkpoint now = checkpoint_;
  now.has_session = session_.alive();
  now.has_tree = is<Holding>(state_);
  now.owes_demote = now.has_tree && job_->owes_demote();
  now.lease = now.has_tree ? lease_ : session_.span();
  if (now.has_tree && job_->demoting() && job_->command_finished_unasked())
    now.decide({Ending::ran, "", *job_->command_exit()});
  return now;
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
  if (acquisition_) acquisition_->drop_attempt();
  if (is<Waiting>(state_)) return step_.say(Level::detail, "the session has expired; queueing again");
  if (taking_back_) return;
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

void Call::begin_job() {
  acquisition_->take_down_line();
  attempt()->position().settle();
  const Token token = attempt()->token(plan_.names.front());
  checkpoint_ = {
      .hold = {token, plan_.slots.size() == 1 ? 0 : attempt()->slot(), step_.now() - acquisition_->since()}};
  step_.say(Level::detail, fmt::format("{} {} with token {}", election_ ? "leading" : "holding",
                                       quote(plan_.names.front()), token));
  state_ = Holding{step_.now()};
  lease_ = session_.span();
  job_.emplace(step_, plan_, lease_, environment()).begin();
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
  if (election_) {
    environment.emplace_back("ZKLOCK_ID", plan_.info.id.value_or(""));
    environment.emplace_back("ZKLOCK_LEADER", plan_.info.id.value_or(""));
  }
  auto held = plan_.enclosing_ids;
  held.push_back(attempt()->id());
  environment.emplace_back("ZKLOCK_HELD", fmt::format("{}", fmt::join(held, ",")));
  return environment;
}

void Call::hold() {
  if (attempt() != nullptr) {
    lease_ = session_.span();
    session_.hurry_for(lease_.stop_at());
    if (attempt()->gone())
      job_->stop(StopReason::gone,
                 plan_.names.size() == 1 ? "its ticket was deleted" : "one of their tickets was deleted");
    if (const auto request = attempt()->stop_request()) {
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
  if (attempt() != nullptr) attempt()->keep();
  if (heartbeat_) heartbeat_->advance({});
}

void Call::end_job() {
  checkpoint_.decide(job_->outcome());
  checkpoint_.hold.held = step_.now() - std::get<Holding>(state_).since;
  checkpoint_.cut_short = !job_->command_finished_unasked() || checkpoint_.exit.signal != 0;
  checkpoint_.stand_again = plan_.purpose == Purpose::lead && !front_gone_ && job_->stop_signal() == 0 &&
                            !job_->command_finished_unasked();
  checkpoint_.failed_terms = job_->hook_failed() || plan_.inherited ? plan_.failed_terms + 1 : 0;
  if (plan_.inherited && plan_.inherited->decided) checkpoint_ = *plan_.inherited;
  // With the lease run out, the ticket is about to expire anyway. Otherwise ride out a short outage, or
  // others would wait a whole session timeout; and try for longer if a result is at stake.
  const bool lapsed = step_.now() >= lease_.stop_at();
  const Duration effort = plan_.schedule.keeps_record() ? lease_.timeout : lease_.timeout / 3;
  begin_leaving(lapsed ? parting : effort);
}

void Call::give_up(Outcome outcome) {
  acquisition_->take_down_line();
  const Ending ending = outcome.ending;
  const bool conflict = ending == Ending::busy || ending == Ending::superseded;
  Level level = conflict ? Level::warning : Level::error;
  if (conflict && plan_.conflict_exit_code) outcome.exit.code = *plan_.conflict_exit_code;
  if ((conflict && plan_.conflict_exit_code) || ending == Ending::skipped) level = Level::detail;
  if (!outcome.message.empty()) step_.say(level, outcome.message);
  if (election_) election_->withdraw();
  checkpoint_.decide(outcome);
  checkpoint_.hold.waited = step_.now() - acquisition_->since();
  // A candidate does not give up for slow answers, but it must not block the others meanwhile.
  checkpoint_.stand_again = election_ && ending == Ending::unreachable && !session_.servers().hopeless() &&
                            (session_.ever_answered() || !plan_.connect_timeout);
  const bool urgent = ending == Ending::interrupted || ending == Ending::unreachable;
  const bool quick = urgent && !acquisition_->runs().start_sent();
  begin_leaving(quick ? parting : session_.span().timeout / 3);
}

void Call::interrupt(int signal) {
  if (is<Waiting>(state_)) {
    const bool steps_down = plan_.purpose == Purpose::lead && !plan_.has_command;
    return give_up(
        {Ending::interrupted, "", steps_down ? Exit{} : Exit{exit_code(Ending::interrupted), signal}});
  }
  if (auto* leaving = std::get_if<Leaving>(&state_))
    leaving->until = std::min(leaving->until, step_.now() + parting);
}

void Call::begin_leaving(Duration effort) {
  state_ = Leaving{step_.now() + std::max(effort, parting)};
  leaving_.emplace(leave());
}

// Leaves the records as they should be, and then closes the session, which releases everything at once.
Task<> Call::leave() {
  const std::string& name = plan_.names.front();
  taking_back_ = (!job_ || job_->never_began()) && acquisition_->runs().start_sent();
  if (taking_back_) {
    acquisition_->drop_attempt();
    const auto why = co_await attend(acquisition_->runs().take_back_start(), false);
    if (why)
      step_.say(Level::error,
                fmt::format("cannot take back the start of {}, which never ran: {}; it may count as crashed",
                            quote(name), *why));
  } else if (plan_.schedule.keeps_record() && checkpoint_.hold.token &&
             !checkpoint_.hold.recorded.value_or(false)) {
    co_await record_result();
  } else if (plan_.purpose == Purpose::acquire && job_ && job_->ended_in_order() && has_ticket()) {
    // The receipt stays if the hold was cut short, for release to find.
    co_await attend(remove_receipt(zk_, plan_.layout, name, *checkpoint_.hold.token), true);
  }

  Time& until = std::get<Leaving>(state_).until;
  // A candidate cannot stand again without ZooKeeper, and must not queue behind its own old ticket.
  until = job_ && checkpoint_.stand_again ? never : std::max(until, step_.now() + parting / 4);
  session_.hurry_for(until);
  session_.close();
  if (acquisition_) acquisition_->drop_attempt();
  // Each handshake renews the session, so tries that get no further would keep its tickets for good.
  co_await zk_.until([&] { return session_.closed() || step_.wait_until(until) || session_.no_progress(); });
  if (!session_.closed()) {
    const bool known = checkpoint_.ending == Ending::lost || checkpoint_.ending == Ending::unreachable;
    step_.say(known ? Level::detail : Level::warning,
              fmt::format("cannot release {}: ZooKeeper does not answer; the ticket expires within {}",
                          quote(name), format_duration(session_.span().timeout)));
  }
  co_return Done{};
}

Task<> Call::record_result() {
  std::optional<std::string> why = "the lock was lost first";
  if (has_ticket()) {
    const auto& exit = job_->command_exit();
    const auto status = exit ? std::optional(exit->shell_status()) : std::nullopt;
    why = co_await attend(
        acquisition_->runs().record_end(attempt()->position().own(), job_->result(), status), true);
  }
  checkpoint_.hold.recorded = !why;
  if (why)
    step_.say(Level::error, fmt::format("cannot record the result of {}: {}; the run counts as crashed",
                                        quote(plan_.names.front()), *why));
  co_return Done{};
}

// Gives the task what time is left. Returns why it has not succeeded, if it has not.
Task<std::optional<std::string>> Call::attend(Task<> task, bool needs_ticket) {
  const auto lost = [&] { return needs_ticket && !has_ticket(); };
  co_await zk_.until(
      [&] { return task.done() || lost() || step_.wait_until(std::get<Leaving>(state_).until); });
  if (!task.done()) co_return std::string(lost() ? "the lock was lost first" : "ZooKeeper does not answer");
  co_return task.outcome() ? std::optional(task.outcome()->message) : std::nullopt;
}

}  // namespace zklock::core
