#include "os/poller.h"

#include <algorithm>
#include <cerrno>
#include <ctime>

#include "os/fd.h"

namespace zklock::os {

using namespace std::chrono_literals;

static std::chrono::microseconds read_clock(clockid_t clock) noexcept {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_nsec / 1000);
}

Instant now() noexcept { return read_clock(CLOCK_BOOTTIME); }
std::chrono::microseconds processor_time() noexcept { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

timespec to_timespec(std::chrono::microseconds time) noexcept { return {time / 1s, time % 1s / 1ns}; }

void Poller::watch(int fd, short events) {
  if (fd >= 0) watched_.push_back({fd, events, 0});
}

void Poller::wake_at(Instant time) { wake_ = std::min(wake_, time); }

void Poller::wait() {
  const Instant start = now();
  const timespec timeout = to_timespec(std::max(wake_, start) - start);
  const int result =
      ppoll(watched_.data(), watched_.size(), wake_ == Instant::max() ? nullptr : &timeout, nullptr);
  if (result < 0 && errno != EINTR) fail("wait for events");
}

short Poller::events(int fd) const {
  const auto found = std::ranges::find(watched_, fd, &pollfd::fd);
  return found == watched_.end() ? short{0} : found->revents;
}

}  // namespace zklock::os
