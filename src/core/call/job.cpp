#include "core/call/job.h"

#include <fmt/format.h>

#include "base/invariant.h"
#include "core/front/job_control.h"

namespace zklock::core {
namespace {

std::string quote_all(const std::vector<std::string>& names) {
  std::string text;
  for (const auto& name : names) text += (text.empty() ? "" : ", ") + quote(name);
  return text;
}

}  // namespace

void Job::begin() {
  result_.begun = true;
  if (!plan_.hooks.on_elect) return run();
  state_ = Electing{Role::on_elect, step_.now() + plan_.hooks.timeout};
  start_hook(Role::on_elect, "elected");
}

// The fence runs under the lease like the rest. One that outlasted the lock could hit the next leader.
void Job::open(Term& term) {
  if (stopping()) return term.cancel();
  const Term::Next next = term.advance(is<Opening>(state_));
  if (is<Term::Begin>(next)) begin();
  if (const auto* last = std::get_if<TermRecord>(&next)) {
    state_ = Electing{Role::fence, step_.now() + plan_.hooks.timeout, last->id};
    start_hook(Role::fence, "fence",
               {{"ZKLOCK_PREVIOUS_ID", last->id},
                {"ZKLOCK_PREVIOUS_HOST", last->host},
                {"ZKLOCK_PREVIOUS_TOKEN", std::to_string(last->token)}});
  }
  if (const auto* problem = std::get_if<Problem>(&next)) {
    result_.failure = problem->reason;
    stop(StopReason::elect_failed);
  }
}

void Job::inherit(const Checkpoint& last) {
  result_.reason = StopReason::abandoned;
  result_.why = "its keeper process died";
  result_.begun = last.owes_demote;
  state_ = EndingTree{{never}};
  if (!last.has_tree) demote();
}

void Job::start_hook(Role role, std::string_view reason, Environment environment) {
  environment.insert(environment.begin(), environment_.begin(), environment_.end());
  environment.emplace_back("ZKLOCK_REASON", reason);
  if (role == Role::on_demote) environment.emplace_back("ZKLOCK_LEADER", "");
  step_.add(plan_.start(role, environment));
}

void Job::run() {
  invariant(step_.now() < lease_.stop_at(), "a command starts on a lease that has run out");
  state_ = Running{plan_.max_time ? step_.now() + *plan_.max_time : never};
  command_alive_ = plan_.has_command;
  if (plan_.has_command) step_.add(plan_.start(Role::command, environment_));
}

void Job::open_step() {
  if (grace() != nullptr) grace()->is_new = false;
  watch_lease();
}

void Job::watch_lease() {
  if (tree_has_ended() || !leased_ || result_.reason >= StopReason::lapsed) return;
  if (step_.wait_until(lease_.stop_at())) {
    stop(StopReason::lapsed,
         fmt::format("ZooKeeper has not confirmed the {} for {}", lease_.by_persist ? "hold" : "session",
                     format_duration(step_.now() - lease_.base)));
  }
}

void Job::stop(StopReason reason, std::string_view why) {
  if (over()) return;
  const bool loss = reason == StopReason::lapsed || reason == StopReason::gone;
  if (loss && plan_.continue_on_loss) {
    if (std::exchange(leased_, false)) {
      step_.say(Level::warning, "lost lock {}: {}; the command goes on (--on-loss continue)",
                quote_all(plan_.names), why);
      step_.add(Log{"lost", {{"reason", std::string(why) + "; the command goes on"}}});
    }
    return;
  }
  if (reason == StopReason::gone) leased_ = false;
  if (reason <= result_.reason || tree_has_ended()) return;
  result_.reason = reason;
  result_.why = why;
  if (!why.empty()) {
    const char* verb = loss ? "lost" : "giving up";
    const bool leads = plan_.purpose == Purpose::lead;
    step_.say(Level::error, "{} {} {}: {}", verb, leads ? "the leadership of" : "lock",
              quote_all(plan_.names), why);
  }
  // Once the ticket is gone another holder may be running already, so there is no time for TERM.
  if (reason >= StopReason::gone) return end_tree(true);
  // The fence or on-elect is left to finish, unless time is short.
  if (is<Electing>(state_) && reason != StopReason::lapsed) return;
  if (reason == StopReason::signalled && command_alive_) return;
  if (!is<EndingTree>(state_)) end_tree(false);
}

void Job::signalled(const Signalled& event) {
  const int meant = event.signal == SIGTERM && !event.ignored ? plan_.stop_signal : event.signal;
  if (command_alive_ && (!event.delivered || meant != event.signal)) step_.add(Forward{meant});
  if (!asks_to_end(event, plan_.purpose)) return;
  result_.stop_signal = event.signal;
  stop(StopReason::signalled);
}

void Job::exited(const Exited& event) {
  const bool parked = before_command() || (command_alive_ && !event.began && event.exit.signal != 0);
  result_.never_began |= event.role == Role::command && !event.began;
  if (event.role == Role::command && parked) {
    command_alive_ = false;
    // If the tree is being ended, the signal was our own.
    if (!ending_tree()) result_.stop_signal = event.exit.signal;
    stop(StopReason::signalled);
    if (is<Running>(state_)) end_tree(false);
  } else if (event.role == Role::command && command_alive_) {
    command_exited(event.exit);
  } else if (is<Electing>(state_) && event.role == std::get<Electing>(state_).hook) {
    electing_ended(event);
  } else if (is<Demoting>(state_) && event.role == Role::on_demote) {
    if (!event.exit.success()) complain(Role::on_demote, describe(event.exit));
    clear(!lingers_ || result_.reason == StopReason::abandoned, Role::on_demote);
  }
}

void Job::electing_ended(const Exited& event) {
  if (!event.exit.success()) complain(event.role, describe(event.exit));
  lingers_ = event.role == Role::on_elect && plan_.hooks.on_demote;
  if (stopping()) return end_tree(false);
  if (event.role == Role::on_elect) return run();
  state_ = Opening{};
}

void Job::command_exited(const Exit& exit) {
  command_alive_ = false;
  result_.command_exit = exit;
  if (const auto* ending = std::get_if<EndingTree>(&state_); ending != nullptr && ending->until != never) {
    // A shell's background jobs ignore INT and QUIT.
    if (plan_.stop_signal != SIGTERM) send_end(SIGTERM, spared());
  }
  if (!is<Running>(state_)) return;
  result_.finished_unasked = !stopping();
  result_.reason = std::max(result_.reason, StopReason::finished);
  if (plan_.purpose == Purpose::lead && result_.finished_unasked && !result_.never_began)
    lookout_.daemon_ended(exit);
  if (!result_.finished_unasked || exit.signal != 0 || plan_.leftovers == Leftovers::kill) {
    end_tree(false);
  } else if (plan_.leftovers == Leftovers::leave) {
    state_ = Over{};
  } else {
    step_.add(EndTree{});
    if (plan_.leftovers == Leftovers::leave_daemons) lookout_.await_leftovers();
  }
}

void Job::surveyed(const Surveyed& news) {
  if (news.sought == Sought::orphans) return lookout_.tell_of_orphans(news.found);
  if (is<Running>(state_) && lookout_.hear(news)) state_ = Over{};
}

void Job::end_tree(bool at_once) {
  state_ = EndingTree{{at_once ? never : step_.now() + plan_.kill_after}};
  const int polite = command_alive_ ? plan_.stop_signal : SIGTERM;
  lingers_ &= leased_;
  send_end(at_once ? SIGKILL : polite, spared());
}

Job::Grace* Job::grace() {
  if (auto* ending = std::get_if<EndingTree>(&state_)) return ending;
  return std::get_if<Clearing>(&state_);
}

void Job::send_end(int signal, std::optional<Role> spared) {
  if (grace() != nullptr) grace()->is_new = true;
  // Many programs take a second TERM for an order to drop everything.
  step_.add(EndTree{signal, spared, result_.reason > StopReason::signalled});
}

void Job::tree_emptied() {
  // This answers an earlier EndTree. The new one is still to be carried out, and would end on-demote too.
  if (grace() != nullptr && grace()->is_new) return;
  if (is<Clearing>(state_)) state_ = Over{};
  if (!tree_has_ended()) demote();
}

void Job::demote() {
  invariant(!command_alive_, "the tree counts as ended while the command lives");
  if (!plan_.hooks.on_demote || !result_.begun) {
    state_ = Over{};
    return;
  }
  // If it is too late to be in time, on-demote is still owed, and gets its full timeout.
  if (step_.now() >= lease_.deadline()) leased_ = false;
  state_ = Demoting{step_.now() + plan_.hooks.timeout};
  start_hook(Role::on_demote, reason_name(result_.reason));
}

void Job::clear(bool at_once, std::optional<Role> spared) {
  state_ = Clearing{{at_once ? never : step_.now() + plan_.kill_after}};
  lingers_ &= !at_once;
  send_end(at_once ? SIGKILL : SIGTERM, spared);
}

// However far the job has got: nothing that on-elect has left may outlast the lock.
void Job::end_leftovers_in_time() {
  if (!lingers_ || over() || is<Running>(state_) || (leased_ && !step_.wait_until(lease_.deadline()))) return;
  lingers_ = false;
  if (ending_tree()) return end_tree(true);
  if (is<Clearing>(state_)) return clear(true, Role::on_demote);
  send_end(SIGKILL, Role::on_demote);
}

void Job::complain(Role hook, std::string_view what) {
  const std::string& name = plan_.name();
  if (hook == Role::fence) {
    result_.failure = fmt::format("the fence for {} {}", quote(std::get<Electing>(state_).fenced), what);
    step_.say(Level::error, "cannot lead {}: {}; once you know that it has stopped, run: {}", quote(name),
              result_.failure, forget_line(plan_.session, name));
  } else {
    const char* which = hook == Role::on_elect ? "on-elect" : "on-demote";
    result_.failure = fmt::format("{} {}", which, what);
    step_.say(Level::error, "the {} hook of {} {}", which, quote(name), what);
  }
  result_.demote_failed = hook == Role::on_demote;
  if (!result_.demote_failed) result_.reason = std::max(result_.reason, StopReason::elect_failed);
}

Time Job::kill_time() const {
  if (!leased_ || over()) return never;
  return plan_.hooks.on_demote && !tree_has_ended() ? lease_.demote_at() : lease_.deadline();
}

void Job::advance() {
  watch_lease();
  if (const auto* electing = std::get_if<Electing>(&state_);
      electing != nullptr && step_.wait_until(electing->until)) {
    complain(electing->hook, plan_.hooks.overrun());
    end_tree(true);
  }
  if (const auto* running = std::get_if<Running>(&state_);
      running != nullptr && step_.wait_until(running->until)) {
    stop(StopReason::overran, fmt::format("--max-time ({}) has passed", format_duration(*plan_.max_time)));
  }
  if (const auto* ending = std::get_if<EndingTree>(&state_); ending != nullptr && ending->until != never) {
    if (step_.wait_until(std::min(ending->until, kill_time()))) end_tree(true);
  }
  if (const auto* demoting = std::get_if<Demoting>(&state_);
      demoting != nullptr && step_.wait_until(std::min(demoting->until, kill_time()))) {
    complain(Role::on_demote,
             step_.now() < demoting->until
                 ? fmt::format("was killed, as the lease ran out; make it quicker, or raise {}",
                               lease_.by_persist ? "--persist" : "--session-timeout")
                 : plan_.hooks.overrun());
    clear(true, std::nullopt);
  }
  if (const auto* clearing = std::get_if<Clearing>(&state_);
      clearing != nullptr && step_.wait_until(clearing->until))
    clear(true, Role::on_demote);
  end_leftovers_in_time();
  if (is<Running>(state_)) lookout_.advance();
}

std::string Job::role() const {
  if (stopping()) return result_.begun ? "stepping down" : "";
  if (const auto* electing = std::get_if<Electing>(&state_))
    return electing->hook == Role::fence ? "fencing " + printable(electing->fenced)
                                         : "elected; running on-elect";
  return serving() ? "leader" : "";
}

Phase Job::phase() const {
  if (!result_.begun) return Phase::standing;
  if (stopping()) return Phase::stopping;
  return serving() ? Phase::ready : Phase::elected;
}

Guard Job::guard() const {
  const Time kill = kill_time();
  if (kill == never) return {};
  if (plan_.continue_on_loss) return {lease_.stop_at(), never};
  return {before_command() || is<Running>(state_) ? lease_.stop_at() : kill, lease_.deadline()};
}

}  // namespace zklock::core
