#include "supervise/children.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/text.h"
#include "supervise/survey.h"

namespace zklock::supervise {
namespace {

using core::CommandState;
using core::Role;

const std::string& hook_text(const core::Hooks& hooks, Role role) {
  switch (role) {
    case Role::on_elect: return hooks.on_elect.value();
    case Role::demote_again:
    case Role::on_demote: return hooks.on_demote.value();
    case Role::on_follow: return hooks.on_follow.value();
    case Role::fence: return hooks.fence.value();
    default: return hooks.check.value();
  }
}

os::Child::Kind hook_kind(Role role) {
  if (!core::is_of_job(role)) return os::Child::Kind::killable;
  return role == Role::fence ? os::Child::Kind::hook : os::Child::Kind::lingering;
}

std::string explain_exec(const std::string& program, int error) {
  std::string advice = "check its permissions and format";
  if (error == ENOENT) {
    advice = program.find(' ') != std::string::npos ? "for a shell command line, use -c"
                                                    : "check its name, PATH, and the #! line of a script";
  }
  return fmt::format("cannot run {}: {}; {}", quote(program), std::strerror(error), advice);
}

}  // namespace

void Children::park(const std::vector<int>& unshared) {
  if (!setup_.parks_command()) return;
  running_.try_emplace(Role::command, setup_.command, caller_, os::Child::Kind::command, unshared);
  sessions_ = {getsid(0), running_.at(Role::command).pid()};
}

void Children::start(const core::Start& start, const std::vector<int>& unshared) {
  // Until then orphans go to the front, and so outlive the term.
  if (core::is_of_job(start.role)) os::become_subreaper();
  if (start.role != Role::command) {
    const std::vector<std::string> shell{"/bin/sh", "-c", hook_text(setup_.plan.hooks, start.role)};
    running_.try_emplace(start.role, shell, caller_, hook_kind(start.role), unshared);
  }
  os::Child& child = running_.at(start.role);
  os::Variables variables = start.environment;
  if (start.role == Role::command) {
    for (const auto& name : setup_.pid_variables) variables.emplace_back(name, std::to_string(child.pid()));
    if (!setup_.notify_socket.empty()) variables.emplace_back("NOTIFY_SOCKET", setup_.notify_socket);
  }
  child.start(variables);
  awaits_exec_ = setup_.plan.schedule.keeps_record();
}

void Children::forward(int signal) {
  if (const auto command = running_.find(Role::command); command != running_.end()) {
    kill(command->second.pid(), signal);
  }
}

bool Children::command_in_group(pid_t group) const {
  const auto command = running_.find(Role::command);
  return command != running_.end() && getpgid(command->second.pid()) == group;
}

CommandState Children::command_state() const {
  const auto command = running_.find(Role::command);
  if (command == running_.end()) return CommandState::absent;
  return command_stopped_ && !os::was_continued(command->second.pid()) ? CommandState::stopped
                                                                       : CommandState::running;
}

void Children::kill_hook(Role role) {
  if (const auto hook = running_.find(role); hook != running_.end()) hook->second.end();
}

void Children::end_tree(const core::EndTree& end) {
  ending_tree_ = ending_is_new_ = true;
  const auto command = running_.find(Role::command);
  if (command != running_.end() && command->second.parked()) command->second.end();
  const auto spared = end.spared ? running_.find(*end.spared) : running_.end();
  sparing_ = spared != running_.end();
  tree_.spare({});
  if (sparing_) tree_.spare_child(spared->second.pid());
  if (end.signal == SIGKILL) return killer_.begin();
  if (end.signal != 0)
    tree_.terminate(end.signal, end.repeats || end.signal != SIGTERM ? std::set<pid_t>() : have_had_term_);
}

void Children::note_term(std::optional<pid_t> group) { have_had_term_.merge(find_in_group(tree_, group)); }

core::Surveyed Children::survey(core::Sought sought) const {
  if (sought == core::Sought::work) return {sought, find_in_sessions(tree_, sessions_)};
  const bool orphans = sought == core::Sought::orphans;
  std::set<pid_t> passed_over;
  for (const auto& [role, child] : running_) {
    if (orphans || !core::is_of_job(role)) passed_over.insert(child.pid());
  }
  return {sought, orphans ? find_others(tree_, passed_over) : find_unkillable(tree_, passed_over)};
}

void Children::prepare(os::Poller& poller) const {
  if (ending_is_new_) poller.wake_at({});
  if (awaits_exec_) poller.watch(running_.at(Role::command).news());
  killer_.prepare(poller);
}

void Children::collect(std::vector<core::Event>& events, bool child_changed) {
  ending_is_new_ = false;
  if (awaits_exec_) hear_exec(events);
  if (!child_changed && !ending_tree_) return;
  const os::Reaped reaped = os::reap();
  has_children_ = reaped.children_left;
  tree_.forget_reaped();
  hear_lingering(events);
  for (const os::ChildEvent& event : reaped.events) translate(event, events);
  if (ending_tree_ && (!has_children_ || (sparing_ && tree_.is_gone()))) {
    ending_tree_ = false;
    killer_.stop();
    events.emplace_back(core::TreeEmpty{});
  }
  killer_.advance();
}

void Children::hear_exec(std::vector<core::Event>& events) {
  const os::Child::Fate& fate = running_.at(Role::command).fate();
  awaits_exec_ = !fate.settled;
  if (fate.settled && fate.began && fate.exec_error == 0) events.emplace_back(core::Began{});
}

void Children::hear_lingering(std::vector<core::Event>& events) {
  for (auto& [role, child] : running_) {
    if (role == Role::command || !child.fate().status || !lingering_.insert(role).second) continue;
    const os::ChildEvent end = os::child_event(child.pid(), *child.fate().status);
    events.emplace_back(core::Exited{role, {end.code, end.signal}, hear_fate(role, child)});
  }
}

void Children::translate(const os::ChildEvent& event, std::vector<core::Event>& events) {
  const auto child =
      std::ranges::find(running_, event.pid, [](const auto& each) { return each.second.pid(); });
  if (child == running_.end()) return;
  const Role role = child->first;
  if (event.kind == os::ChildEvent::Kind::ended) {
    if (lingering_.erase(role) == 0)
      events.emplace_back(core::Exited{role, {event.code, event.signal}, hear_fate(role, child->second)});
    running_.erase(child);
    awaits_exec_ = false;
  } else if (role == Role::command) {
    command_stopped_ = event.kind == os::ChildEvent::Kind::stopped;
    events.emplace_back(core::Suspended{command_stopped_});
  }
}

// Returns whether it had begun.
bool Children::hear_fate(Role role, os::Child& child) {
  const os::Child::Fate fate = child.fate();
  if (fate.exec_error != 0) {
    complain_(explain_exec(role == Role::command ? setup_.command.front() : "/bin/sh", fate.exec_error));
  }
  if (fate.survivor.pid != 0) {
    complain_(fmt::format("{}; {} started it, so end it yourself", explain(fate.survivor),
                          role == Role::check ? "the check" : "a hook"));
  }
  return fate.began && fate.exec_error == 0;
}

void Children::dismiss() {
  for (auto& [role, child] : running_) {
    if (child.end() && TEMP_FAILURE_RETRY(waitpid(child.pid(), nullptr, 0)) > 0) hear_fate(role, child);
  }
}

}  // namespace zklock::supervise
