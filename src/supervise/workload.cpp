#include "supervise/workload.h"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/text.h"
#include "os/tree.h"

namespace zklock::supervise {
namespace {

using namespace std::chrono_literals;
using core::Role;

const std::string& hook_text(const core::Hooks& hooks, Role role) {
  switch (role) {
    case Role::on_elect: return hooks.on_elect.value();
    case Role::on_demote: return hooks.on_demote.value();
    case Role::on_follow: return hooks.on_follow.value();
    default: return hooks.check.value();
  }
}

std::string explain_exec(const std::string& program, int error) {
  std::string advice = "check its permissions and format";
  if (error == ENOENT) {
    advice = program.find(' ') != std::string::npos ? "for a shell command line, use -c"
                                                    : "check its name, PATH, and the #! line of a script";
  }
  return fmt::format("cannot run {}: {}; {}", core::quote(program), std::strerror(error), advice);
}

}  // namespace

std::string explain_refusal(pid_t pid) {
  return fmt::format(
      "cannot kill process {}: it runs as another user; the lock is kept as long as possible, "
      "so end it yourself",
      pid);
}

os::Instant next_kill_pass(os::Instant since) {
  return os::now() + std::clamp<os::Instant>(os::now() - since, 1ms, 200ms);
}

void Workload::park(const std::vector<int>& unshared) {
  if (job_.plan.has_command && !job_.plan.inherited) {
    children_.try_emplace(Role::command, job_.command, signals_, os::Child::Group::callers, unshared);
  }
}

void Workload::start(const core::Start& start) {
  if (start.role != Role::on_follow && start.role != Role::check && !std::exchange(adopting_, true)) {
    os::become_subreaper();
  }
  if (start.role != Role::command) {
    const std::vector<std::string> shell{"/bin/sh", "-c", hook_text(job_.plan.hooks, start.role)};
    children_.try_emplace(start.role, shell, signals_, os::Child::Group::own);
  }
  children_.at(start.role).start(start.environment);
}

void Workload::forward(int signal) {
  if (const auto command = children_.find(Role::command); command != children_.end()) {
    kill(command->second.pid(), signal);
  }
}

bool Workload::command_in_group(pid_t group) const {
  const auto command = children_.find(Role::command);
  return command != children_.end() && getpgid(command->second.pid()) == group;
}

void Workload::kill_hook(Role role) {
  if (const auto hook = children_.find(role); hook != children_.end()) kill(-hook->second.pid(), SIGKILL);
}

void Workload::sweep(core::Sweep how) {
  sweep_ = how;
  sweep_is_new_ = true;
  const auto command = children_.find(Role::command);
  if (command != children_.end() && command->second.parked()) forward(SIGKILL);
  if (how == core::Sweep::terminate) os::terminate_descendants();
  if (how == core::Sweep::kill) {
    killing_since_ = os::now();
    kill_tree();
  }
}

void Workload::kill_tree() {
  const pid_t refused = os::kill_descendants().refused;
  if (refused != 0 && std::exchange(refused_, refused) == 0) complain_(explain_refusal(refused));
}

void Workload::prepare(os::Poller& poller) const {
  if (sweep_is_new_) poller.wake_at({});
  if (sweep_ == core::Sweep::kill) poller.wake_at(next_kill_pass(killing_since_));
}

void Workload::collect(std::vector<core::Event>& events, bool child_changed) {
  sweep_is_new_ = false;
  if (!child_changed && !sweep_) return;
  const os::Reaped reaped = os::reap();
  has_children_ = reaped.children_left;
  for (const os::ChildEvent& event : reaped.events) translate(event, events);
  if (sweep_ && !has_children_) {
    sweep_.reset();
    events.emplace_back(core::TreeEmpty{});
  }
  if (sweep_ == core::Sweep::kill) kill_tree();
}

void Workload::translate(const os::ChildEvent& event, std::vector<core::Event>& events) {
  const auto child =
      std::ranges::find(children_, event.pid, [](const auto& each) { return each.second.pid(); });
  if (child == children_.end()) return;
  const Role role = child->first;
  if (event.kind == os::ChildEvent::Kind::ended) {
    if (const auto error = child->second.exec_error()) {
      complain_(explain_exec(role == Role::command ? job_.command.front() : "/bin/sh", *error));
    }
    children_.erase(child);
    events.emplace_back(core::Exited{role, {event.code, event.signal}});
  } else if (role == Role::command) {
    events.emplace_back(core::Suspended{event.kind == os::ChildEvent::Kind::stopped});
  }
}

void Workload::dismiss() {
  for (const auto& [role, child] : children_) {
    if (kill(child.pid(), SIGKILL) == 0) TEMP_FAILURE_RETRY(waitpid(child.pid(), nullptr, 0));
  }
}

}  // namespace zklock::supervise
