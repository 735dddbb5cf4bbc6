#include "os/signals.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <vector>

#include "base/text.h"
#include "os/poller.h"

namespace zklock::os {
namespace {

void admit(int signal) {
  const sigset_t set = signal_set({signal});
  sigprocmask(SIG_UNBLOCK, &set, nullptr);
}

void set_default(int signal, struct sigaction* previous) {
  struct sigaction action {};
  action.sa_handler = SIG_DFL;
  sigaction(signal, &action, previous);
}

std::vector<std::string> names_of(int signal) {
  if (signal == SIGIO) return {"io", "poll"};
  if (const char* name = sigabbrev_np(signal)) return {lower(name)};
  if (signal < SIGRTMIN) return {};
  std::vector<std::string> names{"rtmin+" + std::to_string(signal - SIGRTMIN),
                                 "rtmax-" + std::to_string(SIGRTMAX - signal)};
  if (signal == SIGRTMIN) names.emplace_back("rtmin");
  if (signal == SIGRTMAX) names.emplace_back("rtmax");
  return names;
}

}  // namespace

sigset_t signal_set(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

sigset_t all_signals_but(std::initializer_list<int> signals) {
  sigset_t set;
  sigfillset(&set);
  for (const int signal : signals) sigdelset(&set, signal);
  return set;
}

void set_signal_mask(const sigset_t& mask) { sigprocmask(SIG_SETMASK, &mask, nullptr); }

CallerSignals::CallerSignals() {
  sigprocmask(SIG_BLOCK, nullptr, &mask_);
  sigaction(SIGCONT, nullptr, &resume_);
  set_default(SIGCHLD, &child_);
}

void CallerSignals::restore() const {
  sigaction(SIGCHLD, &child_, nullptr);
  sigaction(SIGCONT, &resume_, nullptr);
  set_signal_mask(mask_);
}

bool is_ignored(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

std::optional<int> signal_named(std::string_view text) {
  const std::string word = lower(trim(text));
  for (int signal = 1; signal < NSIG; ++signal) {
    const auto is_called = [&](const std::string& name) { return word == name || word == "sig" + name; };
    if (word == std::to_string(signal) || std::ranges::any_of(names_of(signal), is_called)) return signal;
  }
  return std::nullopt;
}

std::optional<pid_t> take_signal(int signal, std::chrono::milliseconds patience) {
  sigset_t waiting;
  sigpending(&waiting);
  if (patience.count() == 0 && sigismember(&waiting, signal) != 1) return std::nullopt;
  const sigset_t set = signal_set({signal});
  const timespec limit = to_timespec(patience);
  siginfo_t info{};
  return sigtimedwait(&set, &info, &limit) == signal ? std::optional(info.si_pid) : std::nullopt;
}

SignalQueue::SignalQueue(const sigset_t& signals)
    : fd_(check(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "watch for signals")) {}

std::optional<SignalQueue::Arrival> SignalQueue::take() const {
  signalfd_siginfo info{};
  while (read(fd_.get(), &info, sizeof info) == sizeof info) {
    // The SIGPIPE or SIGXFSZ of a write of our own comes in our own name, and is for nobody else.
    if (static_cast<pid_t>(info.ssi_pid) == getpid() && info.ssi_signo != SIGCHLD) continue;
    return Arrival{static_cast<int>(info.ssi_signo), info.ssi_code > 0, static_cast<pid_t>(info.ssi_pid)};
  }
  return std::nullopt;
}

Blocked::Blocked(std::initializer_list<int> signals) {
  const sigset_t set = signal_set(signals);
  sigprocmask(SIG_BLOCK, &set, &previous_);
}

void die_of(int signal) {
  prctl(PR_SET_DUMPABLE, 0);
  set_default(signal, nullptr);
  set_signal_mask(all_signals_but({signal}));
  kill(getpid(), signal);
}

void stop_for(int signal) {
  sigset_t waiting;
  sigpending(&waiting);
  if (sigismember(&waiting, SIGCONT) == 1) return;
  const Blocked again{signal};
  kill(getpid(), signal);
  admit(signal);
}

// O_NONBLOCK would change the file for all who share it, and room that poll has seen can go to another
// writer. So a timer interrupts the call.
ssize_t write_briefly(int fd, std::string_view data) {
  // Under "stty tostop", TTOU would stop the whole job.
  const Blocked quiet{SIGPIPE, SIGXFSZ, SIGTTOU};
  struct sigaction interrupt {};
  struct sigaction previous {};
  interrupt.sa_handler = [](int) {};
  sigaction(SIGRTMAX, &interrupt, &previous);
  admit(SIGRTMAX);
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGRTMAX;
  timer_t timer{};
  const bool timed = timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
  constexpr timespec moment{0, 10'000'000};
  constexpr itimerspec repeating{moment, moment};
  if (timed) timer_settime(timer, 0, &repeating, nullptr);

  const ssize_t written = write(fd, data.data(), data.size());
  const int error = errno;

  if (timed) timer_delete(timer);
  sigaction(SIGRTMAX, &previous, nullptr);
  if (written < 0 && (error == EPIPE || error == EFBIG)) {
    const sigset_t raised = signal_set({error == EPIPE ? SIGPIPE : SIGXFSZ});
    const timespec no_wait{};
    sigtimedwait(&raised, nullptr, &no_wait);
  }
  errno = error;
  return written;
}

void resume_on_activity(const Fd& fd) {
  check(fcntl(fd.get(), F_SETOWN, getpid()), "watch a descriptor");
  check(fcntl(fd.get(), F_SETSIG, SIGCONT), "watch a descriptor");
  check(fcntl(fd.get(), F_SETFL, O_ASYNC), "watch a descriptor");
}

}  // namespace zklock::os
