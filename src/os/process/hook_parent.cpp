#include "os/process/hook_parent.h"

#include <sys/wait.h>
#include <unistd.h>

#include "os/process/child.h"
#include "os/process/process.h"
#include "os/signals.h"

namespace zklock::os {
namespace {

void get_ready() {
  set_signal_mask(all_signals_but({}));
  set_title("zk-hook");
  become_subreaper();
}

}  // namespace

void become_lingering_parent(const std::function<void(int)>& report) {
  get_ready();
  const pid_t hook = check(fork(), "start a process");
  if (hook == 0) return;
  int status = 0;
  for (pid_t ended = 0, awaited = hook; (ended = waitpid(-1, &status, __WALL)) > 0;) {
    if (ended != awaited) continue;
    awaited = 0;
    report(status);
    kill(getppid(), SIGCHLD);
  }
  _exit(0);
}

void become_hook_parent(const std::function<void(const Survivor&)>& report) {
  get_ready();
  Tree tree;
  const pid_t hook = check(fork(), "start a process");
  if (hook == 0) return;
  const sigset_t awaited = signal_set({SIGCHLD, hook_parents_signal});
  while (sigwaitinfo(&awaited, nullptr) != hook_parents_signal) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
      if (ended != hook) continue;
      if (WIFSIGNALED(status)) die_of(WTERMSIG(status));
      _exit(WEXITSTATUS(status));
    }
  }
  if (!tree.end()) report(tree.survivor());
  die_of(SIGKILL);
  _exit(1);
}

}  // namespace zklock::os
