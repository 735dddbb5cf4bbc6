#include "os/process/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "os/process/hook_parent.h"

namespace zklock::os {
namespace {

constexpr std::size_t longest_environment = 65536;
constexpr std::size_t most_variables = 256;

// While parked it answers to the keyboard as the command would. Any other signal is its parent's business.
sigset_t parked_mask(const CallerSignals& signals) {
  sigset_t mask = all_signals_but({});
  for (const int signal : {SIGINT, SIGQUIT, SIGTSTP, SIGTTIN, SIGTTOU}) {
    if (!signals.blocks(signal)) sigdelset(&mask, signal);
  }
  return mask;
}

// The lists for exec. They are made before the fork, after which a lookup's thread may leave the heap locked.
struct Image {
  explicit Image(const std::vector<std::string>& words) {
    for (const auto& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);
    for (char** each = environ; *each != nullptr; ++each) environment.push_back(*each);
    environment.reserve(environment.size() + most_variables + 1);
  }

  void assign(char* variable) {
    const std::string_view name(variable, std::strcspn(variable, "=") + 1);
    std::erase_if(environment, [&](std::string_view other) { return other.starts_with(name); });
    environment.push_back(variable);
  }

  std::vector<char*> arguments;
  std::vector<char*> environment;
};

void tell(int gate, const Child::Fate& fate) { send(gate, &fate, sizeof fate, MSG_NOSIGNAL); }

void die_with(pid_t parent, int signal) {
  prctl(PR_SET_PDEATHSIG, signal);
  if (getppid() != parent) _exit(1);
}

// Returns in the hook.
void fork_under_parent(pid_t parent, int gate, bool lingers) noexcept {
  die_with(parent, lingers ? SIGKILL : hook_parents_signal);
  const pid_t hook_parent = getpid();
  try {
    if (lingers) become_lingering_parent([gate](int status) { tell(gate, {.status = status}); });
    if (!lingers) become_hook_parent([gate](const Survivor& left) { tell(gate, {.survivor = left}); });
  } catch (const std::exception&) {
    tell(gate, {.exec_error = errno});
    _exit(126);
  }
  die_with(hook_parent, SIGKILL);
}

[[noreturn]] void park_and_exec(Image& image, const Caller& caller, int gate) noexcept {
  caller.priority.restore();
  const sigset_t mask = parked_mask(caller.signals);
  set_signal_mask(mask);

  // Left uninitialised, so that only the pages in use are touched.
  std::array<char, longest_environment> variables;
  const ssize_t size = TEMP_FAILURE_RETRY(recv(gate, variables.data(), variables.size(), 0));
  if (size <= 0) _exit(1);
  for (char* each = variables.data(); *each != '\0'; each += std::strlen(each) + 1) image.assign(each);
  image.environment.push_back(nullptr);

  // What was sent to the group before the command existed is not for it. What its parent sent is, and a TERM
  // may be.
  sigset_t stale = mask;
  sigdelset(&stale, SIGTERM);
  const timespec no_wait{};
  for (siginfo_t info{}; sigtimedwait(&stale, &info, &no_wait) > 0;) {
    if (info.si_pid != getppid()) continue;
    sigdelset(&stale, info.si_signo);
    kill(getpid(), info.si_signo);
  }
  caller.signals.restore();

  tell(gate, {.began = true});
  execvpe(image.arguments[0], image.arguments.data(), image.environment.data());
  const int error = errno;
  tell(gate, {.exec_error = error});
  _exit(error == ENOENT ? 127 : 126);
}

}  // namespace

Child::Child(const std::vector<std::string>& arguments, const Caller& caller, Kind kind,
             const std::vector<int>& unshared)
    : kind_(kind) {
  auto [ours, theirs] = socket_pair(SOCK_SEQPACKET);
  Image image(arguments);
  const pid_t parent = getpid();
  pid_ = check(fork(), "start a process");
  if (pid_ == 0) {
    ours.close();
    for (const int fd : unshared) close(fd);
    if (kind >= Kind::killable) fork_under_parent(parent, theirs.get(), kind == Kind::lingering);
    if (kind < Kind::killable) die_with(parent, SIGKILL);
    if (kind != Kind::command) {
      setsid();
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    }
    park_and_exec(image, caller, theirs.get());
  }
  gate_ = std::move(ours);
}

void Child::start(const Variables& environment) {
  std::string message;
  for (const auto& [name, value] : environment) {
    // A value ends at its first NUL, or the rest would pass for another variable.
    message.append(name).append("=").append(value, 0, value.find('\0')).push_back('\0');
  }
  message.push_back('\0');
  parked_ = false;
  errno = E2BIG;
  // If it has died meanwhile, reaping tells.
  if (message.size() > longest_environment || environment.size() > most_variables ||
      (send(gate_.get(), message.data(), message.size(), MSG_NOSIGNAL) < 0 && errno != EPIPE &&
       errno != ECONNRESET)) {
    fail("start the command");
  }
}

bool Child::end() const {
  if (kind_ != Kind::killable) return kill(pid_, SIGKILL) == 0;
  return kill(pid_, hook_parents_signal) == 0 && kill(pid_, SIGCONT) == 0;
}

const Child::Fate& Child::fate() {
  for (Fate news;;) {
    const ssize_t size = recv(gate_.get(), &news, sizeof news, MSG_DONTWAIT);
    // One that left its start unread causes one error, ahead of what it had sent.
    if (size < 0 && errno == ECONNRESET) continue;
    fate_.settled |= size == 0;
    if (size != sizeof news) return fate_;
    fate_.began |= news.began;
    if (news.exec_error != 0) fate_.exec_error = news.exec_error;
    if (news.survivor.pid != 0) fate_.survivor = news.survivor;
    if (news.status) fate_.status = news.status;
  }
}

ChildEvent child_event(pid_t pid, int status) {
  auto kind = ChildEvent::Kind::ended;
  if (WIFSTOPPED(status)) kind = ChildEvent::Kind::stopped;
  if (WIFCONTINUED(status)) kind = ChildEvent::Kind::continued;
  return {pid, kind, WIFEXITED(status) ? WEXITSTATUS(status) : 0, WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

Reaped reap() {
  Reaped reaped;
  for (;;) {
    int status = 0;
    const pid_t pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED | __WALL);
    if (pid <= 0) {
      reaped.children_left = pid == 0 || errno != ECHILD;
      return reaped;
    }
    reaped.events.push_back(child_event(pid, status));
  }
}

bool was_continued(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WCONTINUED | WNOHANG | WNOWAIT) == 0 && info.si_pid == child;
}

void become_subreaper() { check(prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper"); }

Fd watch_process(pid_t pid) {
  const auto fd = static_cast<int>(syscall(SYS_pidfd_open, pid, 0));
  if (fd < 0) fail("watch process " + std::to_string(pid));
  return Fd(fd);
}

}  // namespace zklock::os
