// The core's notions of time. It never reads a clock: every step is told what time it is.
#pragma once

#include <chrono>

namespace zklock {

using Duration = std::chrono::microseconds;

// Stands for a local clock that never steps and keeps counting through a suspend.
struct BootClock {
  using duration = Duration;
};
using Time = std::chrono::time_point<BootClock, Duration>;
inline constexpr Time never = Time::max();

// A time of day. Unless it is said to be a caller's, it is ZooKeeper's, from a node's stat.
using ServerTime = std::chrono::sys_time<std::chrono::milliseconds>;

}  // namespace zklock
