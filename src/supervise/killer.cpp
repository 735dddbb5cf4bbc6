#include "supervise/killer.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>

namespace zklock::supervise {

std::string explain(const os::Survivor& survivor) {
  std::string reason = "it does not die, and may be stuck in the kernel";
  if (survivor.error != 0) {
    reason = survivor.error == EPERM ? "it runs as another user" : std::strerror(survivor.error);
  }
  return fmt::format("cannot kill process {}: {}", survivor.pid, reason);
}

void Killer::begin() {
  if (std::exchange(active_, true)) return;
  complained_ = false;
  tree_.forget_survivors();
  tree_.kill();
}

void Killer::prepare(os::Poller& poller) const {
  if (active_) poller.wake_at(tree_.next_pass());
}

bool Killer::advance() {
  if (!active_) return false;
  active_ = tree_.kill();
  if (active_ && tree_.survivor().pid != 0 && !std::exchange(complained_, true)) {
    complain_(explain(tree_.survivor()) + "; the lock is kept as long as possible, so end it yourself");
  }
  return !active_;
}

}  // namespace zklock::supervise
