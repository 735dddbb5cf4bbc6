#include "os/process/alarm.h"

#include <atomic>
#include <cerrno>
#include <csignal>

#include "os/fd.h"

namespace zklock::os {
namespace {

constexpr std::chrono::milliseconds repeat(10);

std::atomic<Instant::rep> kill_at{Instant::max().count()};
static_assert(decltype(kill_at)::is_always_lock_free);
Tree* guarded = nullptr;

void on_resume(int /*signal*/) {
  const int saved = errno;
  if (now().count() >= kill_at) guarded->kill(Tree::Spares::no);
  errno = saved;
}

}  // namespace

Alarm::Alarm(Tree& tree) {
  guarded = &tree;
  // With its default action, the kernel would discard the timer's signal unsent.
  struct sigaction action {};
  action.sa_handler = on_resume;
  action.sa_flags = SA_RESTART;
  check(sigaction(SIGCONT, &action, nullptr), "handle SIGCONT");
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGCONT;
  check(timer_create(CLOCK_BOOTTIME, &event, &timer_), "create a timer");
}

Alarm::~Alarm() {
  kill_at = Instant::max().count();
  timer_delete(timer_);
}

void Alarm::set(Instant wake, Instant kill) {
  kill_at = kill.count();
  if (std::exchange(wake_, wake) == wake) return;
  itimerspec setting{};
  if (wake != Instant::max()) setting = {to_timespec(repeat), to_timespec(wake)};
  check(timer_settime(timer_, TIMER_ABSTIME, &setting, nullptr), "set a timer");
}

}  // namespace zklock::os
