#include "core/call/job.h"

#include <fmt/format.h>

#include <csignal>

#include "base/text.h"
#include "base/values.h"

namespace zklock::core {
namespace {

// The values of ZKLOCK_REASON for on-demote.
std::string_view reason_name(StopReason reason) {
  switch (reason) {
    case StopReason::signalled: return "signal";
    case StopReason::elect_failed: return "elect-failed";
    case StopReason::unhealthy: return "unhealthy";
    case StopReason::evicted: return "evicted";
    case StopReason::lapsed:
    case StopReason::gone: return "lost";
    case StopReason::abandoned: return "killed";
    default: return "exited";
  }
}

std::string quote_all(const std::vector<std::string>& names) {
  std::string text;
  for (const auto& name : names) text += (text.empty() ? "" : ", ") + quote(name);
  return text;
}

}  // namespace

bool asks_to_end(const Signalled& event, Purpose purpose) {
  if (event.ignored) return false;
  if (event.signal == SIGHUP) return purpose != Purpose::lead;
  return event.signal == SIGTERM || event.signal == SIGINT || event.signal == SIGQUIT;
}

bool is_job_control(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU || signal == SIGCONT;
}

Job::Job(Step& step, const Plan& plan, const LeaseSpan& lease, Environment environment)
    : step_(step), plan_(plan), lease_(lease), environment_(std::move(environment)) {}

bool Job::over() const { return is<Over>(state_); }
bool Job::serving() const { return is<Running>(state_) && reason_ == StopReason::none; }

Outcome Job::outcome() const {
  if (reason_ == StopReason::overran) return {Ending::overran, why_};
  if (reason_ == StopReason::evicted) return {Ending::evicted, why_};
  if (reason_ >= StopReason::lapsed) return {Ending::lost, why_};
  if (command_exit_) return {Ending::ran, "", *command_exit_};
  if (plan_.purpose == Purpose::lead && !plan_.has_command) return {Ending::done};
  // Told to end before the command could start, or before acquire could hand over its token.
  return {Ending::interrupted, "", {exit_code(Ending::interrupted), stop_signal_}};
}

RunResult Job::result() const {
  switch (outcome().ending) {
    case Ending::ran: break;
    case Ending::overran: return RunResult::overran;
    case Ending::evicted: return RunResult::evicted;
    default: return RunResult::lost;
  }
  if (!command_exit_->success()) return RunResult::failed;
  // Work that was told to end before it had done so proves nothing by its success.
  const bool interrupted = stop_signal_ != 0 && (!finished_unasked_ || plan_.leftovers == Leftovers::wait);
  return interrupted ? RunResult::interrupted : RunResult::succeeded;
}

bool Job::failed() const {
  // Whoever evicts wants the lock free.
  if (reason_ == StopReason::evicted) return false;
  // A daemon is not expected to finish, so stepping down in order is its success.
  if (plan_.purpose == Purpose::lead)
    return hook_failed_ || reason_ >= StopReason::lapsed || (finished_unasked_ && !command_exit_->success());
  return outcome().ending != Ending::interrupted && result() != RunResult::succeeded;
}

void Job::begin() {
  if (!plan_.hooks.on_elect) return run();
  state_ = Electing{step_.now() + plan_.hooks.timeout};
  start_hook(Role::on_elect, "elected");
}

void Job::inherit(bool has_tree) {
  reason_ = StopReason::abandoned;
  why_ = "its keeper process died";
  state_ = EndingTree{never};
  if (!has_tree) demote();
}

void Job::start_hook(Role role, std::string_view reason) {
  Environment environment = environment_;
  environment.emplace_back("ZKLOCK_REASON", reason);
  if (role == Role::on_demote) environment.emplace_back("ZKLOCK_LEADER", "");
  step_.add(Start{role, std::move(environment)});
}

void Job::run() {
  state_ = Running{plan_.max_time ? step_.now() + *plan_.max_time : never};
  command_alive_ = plan_.has_command;
  if (plan_.has_command) step_.add(Start{Role::command, environment_});
}

void Job::open_step() {
  ending_is_new_ = false;
  watch_lease();
}

void Job::watch_lease() {
  if (over() || !leased_ || reason_ >= StopReason::lapsed || is<Demoting>(state_)) return;
  if (step_.wait_until(lease_.stop_at())) {
    stop(StopReason::lapsed,
         fmt::format("ZooKeeper has not confirmed the {} for {}", plan_.persist ? "hold" : "session",
                     format_duration(step_.now() - lease_.base)));
  }
}

void Job::stop(StopReason reason, std::string_view why) {
  if (over()) return;
  const bool loss = reason == StopReason::lapsed || reason == StopReason::gone;
  if (loss && plan_.continue_on_loss) {
    if (!std::exchange(continued_, true)) {
      step_.say(Level::warning, fmt::format("lost lock {}: {}; the command goes on (--on-loss continue)",
                                            quote_all(plan_.names), why));
    }
    leased_ = false;
    return;
  }
  if (reason == StopReason::gone) leased_ = false;
  if (reason <= reason_ || is<Demoting>(state_)) return;
  reason_ = reason;
  why_ = why;
  if (!why.empty()) {
    const char* verb = loss ? "lost" : "giving up";
    const bool leads = plan_.purpose == Purpose::lead;
    step_.say(Level::error, fmt::format("{} {} {}: {}", verb, leads ? "the leadership of" : "lock",
                                        quote_all(plan_.names), why));
  }
  // Once the ticket is gone another holder may be running already, so there is no time for TERM.
  if (reason >= StopReason::gone) return end_tree(true);
  // on-elect is left to finish, unless time is short.
  if (is<Electing>(state_) && reason != StopReason::lapsed) return;
  if (reason == StopReason::signalled && command_alive_) return;
  if (!is<EndingTree>(state_)) end_tree(false);
}

void Job::signalled(const Signalled& event) {
  if (command_alive_ && !event.delivered) step_.add(Forward{event.signal});
  if (!asks_to_end(event, plan_.purpose)) return;
  stop_signal_ = event.signal;
  stop(StopReason::signalled);
}

void Job::exited(const Exited& event) {
  const bool parked = is<Electing>(state_) || (command_alive_ && !event.began && event.exit.signal != 0);
  never_began_ |= event.role == Role::command && !event.began;
  if (event.role == Role::command && parked) {
    command_alive_ = false;
    // If the tree is being ended, the signal was our own.
    if (!ending_tree()) stop_signal_ = event.exit.signal;
    stop(StopReason::signalled);
    if (is<Running>(state_)) end_tree(false);
  } else if (event.role == Role::command && command_alive_) {
    command_exited(event.exit);
  } else if (event.role == Role::on_elect && is<Electing>(state_)) {
    if (!event.exit.success()) complain("on-elect", describe(event.exit));
    if (!event.exit.success()) reason_ = std::max(reason_, StopReason::elect_failed);
    reason_ == StopReason::none ? run() : end_tree(false);
  } else if (const auto* demoting = std::get_if<Demoting>(&state_);
             demoting != nullptr && event.role == Role::on_demote && demoting->until != never) {
    if (!event.exit.success()) complain("on-demote", describe(event.exit));
    state_ = Over{};
  }
}

void Job::command_exited(const Exit& exit) {
  command_alive_ = false;
  command_exit_ = exit;
  if (!is<Running>(state_)) return;
  finished_unasked_ = reason_ == StopReason::none;
  reason_ = std::max(reason_, StopReason::finished);
  if (!finished_unasked_ || exit.signal != 0 || plan_.leftovers == Leftovers::kill) {
    end_tree(false);
  } else if (plan_.leftovers == Leftovers::wait) {
    step_.add(EndTree::wait);
  } else {
    state_ = Over{};
  }
}

void Job::end_tree(bool at_once) {
  state_ = EndingTree{at_once ? never : step_.now() + plan_.kill_after};
  ending_is_new_ = true;
  step_.add(at_once ? EndTree::kill : EndTree::terminate);
}

void Job::tree_emptied() {
  // This answers an earlier EndTree. The new one is still to be carried out, and would take on-demote with
  // it.
  if (ending_is_new_) return;
  if (const auto* demoting = std::get_if<Demoting>(&state_)) {
    if (demoting->until == never) state_ = Over{};
  } else if (!over()) {
    demote();
  }
}

void Job::demote() {
  if (!plan_.hooks.on_demote) {
    state_ = Over{};
    return;
  }
  // If it is too late to be in time, on-demote is still owed, and gets its full timeout.
  if (step_.now() >= lease_.deadline()) leased_ = false;
  state_ = Demoting{step_.now() + plan_.hooks.timeout};
  start_hook(Role::on_demote, reason_name(reason_));
}

void Job::complain(std::string_view hook, std::string_view what) {
  hook_failed_ = true;
  step_.say(Level::error, fmt::format("the {} hook of {} {}", hook, quote_all(plan_.names), what));
}

Time Job::kill_time() const {
  if (!leased_ || over()) return never;
  return plan_.hooks.on_demote && !is<Demoting>(state_) ? lease_.demote_at() : lease_.deadline();
}

void Job::advance() {
  watch_lease();
  if (const auto* electing = std::get_if<Electing>(&state_);
      electing != nullptr && step_.wait_until(electing->until)) {
    complain("on-elect", plan_.hooks.overrun());
    reason_ = std::max(reason_, StopReason::elect_failed);
    end_tree(true);
  }
  if (const auto* running = std::get_if<Running>(&state_);
      running != nullptr && step_.wait_until(running->until)) {
    stop(StopReason::overran, fmt::format("--max-time ({}) has passed", format_duration(*plan_.max_time)));
  }
  if (const auto* ending = std::get_if<EndingTree>(&state_); ending != nullptr && ending->until != never) {
    if (step_.wait_until(std::min(ending->until, kill_time()))) end_tree(true);
  }
  if (auto* demoting = std::get_if<Demoting>(&state_); demoting != nullptr && demoting->until != never) {
    if (!step_.wait_until(std::min(demoting->until, kill_time()))) return;
    complain("on-demote",
             step_.now() < demoting->until
                 ? "was killed, as the lease ran out; make it quicker, or raise --session-timeout"
                 : plan_.hooks.overrun());
    demoting->until = never;
    step_.add(EndTree::kill);
  }
}

Guard Job::guard() const {
  const Time kill = kill_time();
  if (kill == never) return {};
  if (plan_.continue_on_loss) return {lease_.stop_at(), never};
  return {is<Electing>(state_) || is<Running>(state_) ? lease_.stop_at() : kill, kill};
}

}  // namespace zklock::core
