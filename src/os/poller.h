// The clock, and one wait on it and on any number of descriptors.
#pragma once

#include <poll.h>

#include <chrono>
#include <vector>

namespace zklock::os {

// A reading of CLOCK_BOOTTIME: a lease must go on running out while the host is suspended.
using Instant = std::chrono::microseconds;
Instant now() noexcept;
std::chrono::microseconds processor_time() noexcept;  // of this thread
timespec to_timespec(std::chrono::microseconds time) noexcept;

class Poller {
 public:
  // A negative descriptor is passed over.
  void watch(int fd, short events = POLLIN);
  void wake_at(Instant time);

  // May return early.
  void wait();

  short events(int fd) const;

 private:
  std::vector<pollfd> watched_;
  Instant wake_ = Instant::max();
};

}  // namespace zklock::os
