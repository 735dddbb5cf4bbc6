#include "core/tenure.h"

#include <fmt/core.h>

#include <csignal>

#include "core/text.h"
#include "core/values.h"

namespace zklock::core {
namespace {

// The values of ZKLOCK_REASON for on-demote.
std::string_view reason_name(Cause cause) {
  switch (cause) {
    case Cause::signalled: return "signal";
    case Cause::elect_failed: return "elect-failed";
    case Cause::unhealthy: return "unhealthy";
    case Cause::evicted: return "evicted";
    case Cause::lapsed:
    case Cause::gone: return "lost";
    case Cause::abandoned: return "killed";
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

Tenure::Tenure(Agenda& agenda, const Plan& plan, const LeaseSpan& lease, Environment environment)
    : agenda_(agenda), plan_(plan), lease_(lease), environment_(std::move(environment)) {}

bool Tenure::over() const { return is<Over>(state_); }
bool Tenure::serving() const { return is<Running>(state_) && cause_ == Cause::none; }

bool Tenure::interrupted() const {
  return stop_signal_ != 0 && (!finished_unasked_ || plan_.leftovers == Leftovers::wait);
}

void Tenure::begin() {
  if (!plan_.hooks.on_elect) return run();
  state_ = Electing{agenda_.now() + plan_.hooks.timeout};
  start_hook(Role::on_elect, "elected");
}

void Tenure::inherit(bool has_tree) {
  cause_ = Cause::abandoned;
  state_ = Sweeping{never};
  if (!has_tree) demote();
}

void Tenure::start_hook(Role role, std::string_view reason) {
  Environment environment = environment_;
  environment.emplace_back("ZKLOCK_REASON", reason);
  if (role == Role::on_demote) environment.emplace_back("ZKLOCK_LEADER", "");
  agenda_.add(Start{role, std::move(environment)});
}

void Tenure::run() {
  state_ = Running{plan_.max_time ? agenda_.now() + *plan_.max_time : never};
  command_alive_ = plan_.has_command;
  if (plan_.has_command) agenda_.add(Start{Role::command, environment_});
}

void Tenure::open_step() {
  sweep_is_new_ = false;
  watch_lease();
}

void Tenure::watch_lease() {
  if (over() || !leased_ || cause_ >= Cause::lapsed || is<Demoting>(state_)) return;
  if (agenda_.due(lease_.stop_at())) {
    stop(Cause::lapsed, fmt::format("ZooKeeper has not confirmed the session for {}",
                                    format_duration(agenda_.now() - lease_.base)));
  }
}

void Tenure::stop(Cause cause, std::string_view why) {
  if (over()) return;
  const bool loss = cause == Cause::lapsed || cause == Cause::gone;
  if (loss && plan_.continue_on_loss) {
    if (!std::exchange(continued_, true)) {
      agenda_.say(Level::warning, fmt::format("lost lock {}: {}; the command goes on (--on-loss continue)",
                                              quote_all(plan_.names), why));
    }
    leased_ = false;
    return;
  }
  if (cause == Cause::gone) leased_ = false;
  if (cause <= cause_ || is<Demoting>(state_)) return;
  cause_ = cause;
  if (!why.empty()) {
    const char* verb = loss ? "lost" : "giving up";
    const bool leads = plan_.purpose == Purpose::lead;
    agenda_.say(Level::error, fmt::format("{} {} {}: {}", verb, leads ? "the leadership of" : "lock",
                                          quote_all(plan_.names), why));
  }
  // Once the ticket is gone another holder may be running already, so there is no time for TERM.
  if (cause >= Cause::gone) return sweep(true);
  // on-elect is left to finish, unless time is short.
  if (is<Electing>(state_) && cause != Cause::lapsed) return;
  if (cause == Cause::signalled && command_alive_) return;
  if (!is<Sweeping>(state_)) sweep(false);
}

void Tenure::signalled(const Signalled& event) {
  if (command_alive_ && !event.delivered) agenda_.add(Forward{event.signal});
  if (!asks_to_end(event, plan_.purpose)) return;
  stop_signal_ = event.signal;
  stop(Cause::signalled);
}

void Tenure::exited(const Exited& event) {
  const bool parked = is<Electing>(state_) || (command_alive_ && !event.began && event.exit.signal != 0);
  stillborn_ |= event.role == Role::command && !event.began;
  if (event.role == Role::command && parked) {
    command_alive_ = false;
    // In a sweep the signal was our own.
    if (!sweeping()) stop_signal_ = event.exit.signal;
    stop(Cause::signalled);
    if (is<Running>(state_)) sweep(false);
  } else if (event.role == Role::command && command_alive_) {
    command_exited(event.exit);
  } else if (event.role == Role::on_elect && is<Electing>(state_)) {
    if (!event.exit.success()) complain("on-elect", describe(event.exit));
    if (!event.exit.success()) cause_ = std::max(cause_, Cause::elect_failed);
    cause_ == Cause::none ? run() : sweep(false);
  } else if (const auto* demoting = std::get_if<Demoting>(&state_);
             demoting != nullptr && event.role == Role::on_demote && demoting->until != never) {
    if (!event.exit.success()) complain("on-demote", describe(event.exit));
    state_ = Over{};
  }
}

void Tenure::command_exited(const Exit& exit) {
  command_alive_ = false;
  command_exit_ = exit;
  if (!is<Running>(state_)) return;
  finished_unasked_ = cause_ == Cause::none;
  cause_ = std::max(cause_, Cause::finished);
  if (!finished_unasked_ || exit.signal != 0 || plan_.leftovers == Leftovers::kill) {
    sweep(false);
  } else if (plan_.leftovers == Leftovers::wait) {
    agenda_.add(Sweep::wait);
  } else {
    state_ = Over{};
  }
}

void Tenure::sweep(bool at_once) {
  state_ = Sweeping{at_once ? never : agenda_.now() + plan_.kill_after};
  sweep_is_new_ = true;
  agenda_.add(at_once ? Sweep::kill : Sweep::terminate);
}

void Tenure::tree_emptied() {
  // This answers an earlier sweep. The new one is still to be carried out, and would take on-demote with it.
  if (sweep_is_new_) return;
  if (const auto* demoting = std::get_if<Demoting>(&state_)) {
    if (demoting->until == never) state_ = Over{};
  } else if (!over()) {
    demote();
  }
}

void Tenure::demote() {
  if (!plan_.hooks.on_demote) {
    state_ = Over{};
    return;
  }
  // If it is too late to be in time, on-demote is still owed, and gets its full timeout.
  if (agenda_.now() >= lease_.deadline()) leased_ = false;
  state_ = Demoting{agenda_.now() + plan_.hooks.timeout};
  start_hook(Role::on_demote, reason_name(cause_));
}

void Tenure::complain(std::string_view hook, std::string_view what) {
  hook_failed_ = true;
  agenda_.say(Level::error, fmt::format("the {} hook of {} {}", hook, quote_all(plan_.names), what));
}

Time Tenure::kill_time() const {
  if (!leased_ || over()) return never;
  return plan_.hooks.on_demote && !is<Demoting>(state_) ? lease_.demote_at() : lease_.deadline();
}

void Tenure::advance() {
  watch_lease();
  if (const auto* electing = std::get_if<Electing>(&state_);
      electing != nullptr && agenda_.due(electing->until)) {
    complain("on-elect", plan_.hooks.overrun());
    cause_ = std::max(cause_, Cause::elect_failed);
    sweep(true);
  }
  if (const auto* running = std::get_if<Running>(&state_);
      running != nullptr && agenda_.due(running->until)) {
    stop(Cause::overran, fmt::format("--max-time ({}) has passed", format_duration(*plan_.max_time)));
  }
  if (const auto* sweeping = std::get_if<Sweeping>(&state_);
      sweeping != nullptr && sweeping->until != never) {
    if (agenda_.due(std::min(sweeping->until, kill_time()))) sweep(true);
  }
  if (auto* demoting = std::get_if<Demoting>(&state_); demoting != nullptr && demoting->until != never) {
    if (!agenda_.due(std::min(demoting->until, kill_time()))) return;
    complain("on-demote",
             agenda_.now() < demoting->until
                 ? "was killed, as the lease ran out; make it quicker, or raise --session-timeout"
                 : plan_.hooks.overrun());
    demoting->until = never;
    agenda_.add(Sweep::kill);
  }
}

Guard Tenure::guard() const {
  const Time kill = kill_time();
  if (kill == never) return {};
  if (plan_.continue_on_loss) return {lease_.stop_at(), never};
  return {is<Electing>(state_) || is<Running>(state_) ? lease_.stop_at() : kill, kill};
}

}  // namespace zklock::core
