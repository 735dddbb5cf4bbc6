// The front of a simulated host: it carries out what RestartPolicy and JobControl decide.
#include <csignal>

#include "host.h"

namespace zklock::sim {

using namespace core;
using namespace std::chrono_literals;

void Host::keeper_ended(int signal, Duration dying) {
  call_.reset();
  link_.hang_up();
  const RestartPolicy::Next next =
      front_alive_ ? policy_.keeper_ended(signal, message_) : RestartPolicy::Next{};
  if (!next.starts_keeper) {
    ended_ = true;
    if (!front_alive_) return;
    outcome_ = policy_.outcome();
    world_.tell(number_, "exits with " + std::to_string(outcome_->exit.shell_status()));
    if (outcome_->ending != Ending::acquired) referee_.exited(number_, *outcome_, facts_);
    return;
  }
  start_keeper();
  front_kills_ = next.kills_tree;
  if (!next.message.empty()) world_.tell(number_, "says: " + next.message);
  if (!front_kills_) return;
  world_.after(world_.up_to(dying), [this] {
    world_.tell(number_, "the front has killed the tree");
    referee_.quiet(number_);
    if (front_alive_) deliver(TreeEmpty{});
  });
}

void Host::kill_keeper(Duration dying, int signal) {
  // Nothing is promised if front and keeper are both killed. But an acquire has no tree.
  if (!running() || (!front_alive_ && !plan_.detaches())) return;
  facts_.keeper_killed = true;
  referee_.run_rules().lost_keeper(number_);
  facts_.killed_with_command |= runs(Role::command);
  facts_.broken |= signal == 0 || taking_over();
  // The front then ends the tree alone, and on-demote is lost.
  if (taking_over()) referee_.crashed(number_);
  processes_.clear();
  keeper_ended(signal, dying);
}

void Host::kill_front() {
  if (!running() || !std::exchange(front_alive_, false)) return;
  facts_.front_killed = true;
  if (!stuck_) stalled_until_ = {};
  if (outcome_ && outcome_->ending == Ending::acquired) return;
  if (world_.one_in(2)) return deliver(FrontGone{});
  // With its whole group. The keeper may hear of the command's end first.
  const auto command =
      std::ranges::find(processes_, Role::command, [](const auto& each) { return each.second.role; });
  if (command != processes_.end()) end_process(command->first, {0, SIGKILL});
  world_.after(world_.up_to(400us), [this] { deliver(FrontGone{}); });
}

void Host::print_token() {
  if (!running() || !front_alive_ || taking_over()) return;
  outcome_ = policy_.granted();
  if (!outcome_) return;
  if (facts_.signalled) throw Violation("acquire printed a token after it was told to end");
  if (!mild_ && world_.one_in(10)) {
    facts_.broken = true;
    policy_.cannot_print_token();
    return deliver(FrontGone{});
  }
  const Token token = *outcome_->tally.token;
  referee_.history().tickets().at(token).printed = true;
  world_.tell(number_, "prints its token");
  deliver(TokenPrinted{});
  on_token(token);
  if (!plan_.detaches()) return;
  front_alive_ = false;
  world_.after(lifetime.value_or(world_.up_to(3 * timeout)), [this, token] {
    if (running()) referee_.history().tickets().at(token).pid_ended = true;
    deliver(PidEnded{});
  });
}

void Host::signal(int signal) {
  facts_.signalled = true;
  ended_ |= !running();
  // It is asked anew.
  for (auto& [id, process] : processes_) process.had_term = false;
  front_hears(signal, false);
}

void Host::terminate_widely(bool all) {
  if (!runs(Role::command) || plan_.purpose != Purpose::run || !front_alive_ || facts_.signalled) return;
  facts_.signalled = true;
  referee_.run_rules().interrupted(number_);
  const auto reached = [all](const Process& each) { return all || !each.daemon; };
  signal_processes(SIGTERM, reached);
  for (auto& [id, process] : processes_) process.had_term = reached(process);
  front_hears(SIGTERM, false, {true, all, true});
}

void Host::front_hears(int signal, bool from_kernel, const Spread::Sightings& seen) {
  const auto reach = job_control_.hear(clock(), signal, from_kernel, command_);
  if (reach != JobControl::Reach::front) {
    policy_.signalled({signal});
    const bool spread = spread_.judge(signal, seen) != Spread::To::front;
    deliver(Signalled{signal, false,
                      spread || (reach == JobControl::Reach::group && command_ != CommandState::stopped)});
  }
  stop_front_if_due();
}

void Host::stop_front_if_due() {
  if (job_control_.take_stop(clock(), command_) != 0 && command_ == CommandState::running &&
      !from_terminal_) {
    throw Violation("the front has stopped while its command runs");
  }
}

// A terminal signals the whole group, and so does a shell's fg. kill(1) signals only the front.
void Host::suspend(Duration length) {
  if (!plan_.has_command || !running() || !front_alive_ || std::exchange(suspended_, true)) return;
  from_terminal_ = world_.one_in(2);
  command_handles_stop_ = world_.one_in(4);
  if (from_terminal_ && !command_handles_stop_) set_stopped(true);
  front_hears(SIGTSTP, from_terminal_);
  world_.after(length, [this] {
    suspended_ = false;
    if (from_terminal_) set_stopped(false);
    front_hears(SIGCONT, false);
  });
}

void Host::set_stopped(bool stopped) {
  if (command_ == CommandState::absent) return;
  command_ = stopped ? CommandState::stopped : CommandState::running;
  deliver(Suspended{stopped});
  stop_front_if_due();
}

}  // namespace zklock::sim
