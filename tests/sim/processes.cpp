// The processes of a simulated host: some are quick, some slow, some deaf to TERM, and some leave
// descendants.
#include <fmt/format.h>

#include <csignal>

#include "host.h"
#include "words.h"

namespace zklock::sim {

using namespace core;
using namespace std::chrono_literals;

bool Host::runs(Role role) const {
  return std::ranges::any_of(processes_, [&](const auto& each) { return each.second.role == role; });
}

void Host::require_free_to_start(Role role) const {
  const auto is_hook = [](std::optional<Role> each) { return each && each != Role::check; };
  for (const auto& [id, process] : processes_) {
    sim::require(!is_hook(role) || role == Role::command || !is_hook(process.role), "two hooks at once");
    sim::require(role != Role::on_demote || !process.guarded || process.origin == Role::on_elect,
                 "on-demote beside the command's processes");
  }
}

void Host::perform(const Start& start) {
  if (world_.traced()) {
    world_.tell(number_, "starts " + in_words(start.role));
    for (const auto& [name, value] : start.environment) world_.trace(fmt::format("  {}={}", name, value));
  }

  const bool guarded =
      start.role != Role::on_follow && start.role != Role::check && start.role != Role::demote_again;
  require_free_to_start(start.role);
  if (start.role == Role::command && !mild_ && world_.one_in(20)) {
    // TERM overtakes the exec.
    signal(SIGTERM);
    return deliver(Exited{Role::command, {0, SIGTERM}, false});
  }
  if (start.role == Role::command && lacks_command) {
    command_ = CommandState::absent;
    return deliver(Exited{Role::command, facts_.command_exit.emplace(Exit{127}), false});
  }
  if (start.role == Role::command && plan_.schedule.keeps_record()) deliver(Began{});
  if (guarded) referee_.started(number_, start, taking_over(), ensemble_.clock(), ensemble_.truth());
  referee_.election_rules().started(number_, start, ensemble_.truth());
  if (on_start && (start.role == Role::command || start.role == Role::on_elect)) on_start();
  const Process process{start.role, lifetime ? ignores_term : world_.one_in(2), guarded, start.role};
  if (!lifetime) return spawn_any(process);
  if (start.role != Role::command) return spawn(process, {}, {});
  spawn(process, *lifetime, {command_status});
}

void Host::spawn_any(Process process) {
  const Role role = process.origin;
  const bool troubled =
      !mild_ && !calm_ && world_.one_in(role == Role::check ? 20 : (role == Role::demote_again ? 2 : 6));
  Duration length = world_.up_to(troubled ? 2 * timeout : timeout / 16);
  if (role == Role::command && !world_.one_in(3)) length = world_.up_to(3 * timeout);
  if (role == Role::command && plan_.purpose == Purpose::lead && (mild_ || !world_.one_in(8))) length = 1h;
  const bool fails = (troubled || plan_.schedule.attempts) && world_.one_in(2);
  spawn(process, length, {fails ? 1 : 0});
  if (!process.guarded || role == Role::on_demote || plan_.leftovers == Leftovers::leave) return;
  if (world_.one_in(2))
    spawn({std::nullopt, world_.one_in(2), true, role}, std::min(length, 3 * timeout) + world_.up_to(timeout),
          {});
  if (plan_.leftovers != Leftovers::leave_daemons || !world_.one_in(4)) return;
  spawn({std::nullopt, world_.one_in(2), true, role}, 1h, {});
  world_.after(length + world_.up_to(40ms) - 20ms, [this, id = last_process_] { daemonize(id); });
}

// From then on the lock need not cover it.
void Host::daemonize(int id) {
  const auto process = processes_.find(id);
  if (process == processes_.end()) return;
  process->second.daemon = true;
  process->second.guarded = false;
  end_process(0, {});
}

void Host::perform(const Survey& survey) {
  Surveyed news{survey.sought};
  for (const auto& [id, process] : processes_) {
    if (survey.sought == Sought::work && !process.daemon) news.found.push_back({id});
  }
  deliver(news);
}

void Host::spawn(Process process, Duration length, Exit exit) {
  processes_[++last_process_] = process;
  world_.after(length, [this, id = last_process_, exit] { end_process(id, exit); });
}

void Host::end_process(int id, Exit exit) {
  if (const auto ended = processes_.extract(id); ended && ended.mapped().role) {
    if (world_.traced()) {
      world_.tell(number_, in_words(*ended.mapped().role) + (exit.signal != 0
                                                                 ? " dies of " + signal_in_words(exit.signal)
                                                                 : fmt::format(" exits with {}", exit.code)));
    }
    if (ended.mapped().role == Role::command) {
      facts_.command_exit = exit;
      if (exit.success()) referee_.succeeded(number_);
      command_ = CommandState::absent;
    }
    referee_.election_rules().ended(number_, *ended.mapped().role,
                                    exit.success() && !ended.mapped().condemned);
    demoted_ |= ended.mapped().role == Role::on_demote;
    deliver(Exited{*ended.mapped().role, exit});
  }
  if (std::ranges::none_of(processes_, [](const auto& each) { return each.second.guarded; }))
    referee_.quiet(number_);
  const auto is_spared = [this](const auto& each) { return each.second.origin == ending_tree_->spared; };
  if (!ending_tree_ || !std::ranges::all_of(processes_, is_spared)) return;
  ending_tree_.reset();
  deliver(TreeEmpty{});
}

void Host::signal_processes(int signal, const std::function<bool(const Process&)>& which) {
  for (auto& [id, process] : processes_) {
    if (!which(process)) continue;
    // Without a fault, nothing excuses it.
    sim::require(!mild_ || process.origin != Role::on_elect || demoted_ || !plan_.hooks.on_demote,
                 "what on-elect started was ended before on-demote");
    process.condemned |= signal == SIGKILL;
    if (process.stubborn && signal != SIGKILL) continue;
    const Duration delay = world_.up_to(signal == SIGKILL ? Duration(5ms) : timeout / 4);
    world_.after(delay, [this, id = id, signal] { end_process(id, {0, signal}); });
  }
}

void Host::perform(const Forward& forward) {
  if (world_.traced())
    world_.tell(number_, "passes " + signal_in_words(forward.signal) + " on to the command");
  if (forward.signal == SIGTSTP && command_handles_stop_) return;
  if (forward.signal == SIGTSTP || forward.signal == SIGCONT) return set_stopped(forward.signal == SIGTSTP);
  if (runs(Role::command)) referee_.run_rules().interrupted(number_);
  sim::require(forward.signal == plan_.stop_signal, "the command got another signal than --stop-signal");
  sim::require(forward.signal != SIGTERM ||
                   std::ranges::none_of(
                       processes_, [](const auto& each) { return each.second.role && each.second.had_term; }),
               "one TERM reached the command twice");
  // A daemon that never obeyed would keep its lock for good, as it should.
  signal_processes(plan_.purpose == Purpose::lead ? SIGKILL : forward.signal,
                   [](const Process& each) { return each.role == Role::command; });
}

void Host::perform(const KillHook& hook) {
  signal_processes(SIGKILL, [&](const Process& each) { return each.role == hook.role; });
}

void Host::perform(const EndTree& end) {
  if (world_.traced() && !processes_.empty()) world_.tell(number_, in_words(end));
  ending_tree_ = end;
  sim::require(!runs(Role::command) || end.signal == SIGKILL || end.signal == plan_.stop_signal,
               "the command got another signal than --stop-signal");
  const auto meant = [&](const Process& each) {
    return each.origin != end.spared && (end.repeats || end.signal != SIGTERM || !each.had_term);
  };
  if (end.signal != 0) signal_processes(end.signal, meant);
  end_process(0, {});
}

}  // namespace zklock::sim
