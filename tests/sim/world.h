// Simulated time and chance. Everything that happens follows from the seed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <utility>

#include "base/time.h"

namespace zklock::sim {

using Moment = Duration;  // true time, since the schedule began
using Task = std::function<void()>;

struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require(bool condition, const char* what) {
  if (!condition) throw Violation(what);
}

// The session timeout of every caller.
inline constexpr Duration timeout = std::chrono::seconds(4);

class World {
 public:
  World(std::uint64_t seed, bool traced) : random_(seed), traced_(traced) {}

  Moment now() const { return now_; }
  void at(Moment moment, Task task) { tasks_.emplace(std::max(moment, now_), std::move(task)); }
  void after(Duration delay, Task task) { at(now_ + delay, std::move(task)); }

  // Stops early once `done` returns true.
  void run_until(Moment end, const std::function<bool()>& done) {
    while (!tasks_.empty() && tasks_.begin()->first <= end && !done()) {
      auto task = tasks_.extract(tasks_.begin());
      now_ = task.key();
      fingerprint_ = fingerprint_ * 1099511628211U + static_cast<std::uint64_t>(now_.count());
      if (++steps_ > 2'000'000) throw Violation("a busy loop");
      task.mapped()();
    }
  }

  // Not the standard distributions, whose results differ between libraries.
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  bool one_in(std::uint64_t odds) { return below(odds) == 0; }
  Duration up_to(Duration most) { return Duration(below(most.count() + 1)); }

  // A trace has every detail. A story has what a user could see.
  bool traced() const { return traced_ || story; }
  void trace(const std::string& text) const {
    if (traced_) std::printf("%10.6f %s\n", static_cast<double>(now_.count()) / 1e6, text.c_str());
  }
  std::function<void(int host, const std::string&)> story;
  void tell(int host, const std::string& text) const {
    trace("host " + std::to_string(host) + ": " + text);
    if (story) story(host, text);
  }
  std::uint64_t fingerprint() const { return fingerprint_; }

 private:
  std::mt19937_64 random_;
  bool traced_;
  Moment now_{};
  std::multimap<Moment, Task> tasks_;
  std::uint64_t steps_ = 0;
  std::uint64_t fingerprint_ = 0;
};

// One direction of a TCP connection: in order, delayed, and held up for as long as the network is cut.
struct Pipe {
  Moment last{};

  void send(World& world, Duration latency, Moment cut_until, Task task) {
    last = std::max(last, std::max(world.now(), cut_until) + world.up_to(latency));
    world.at(last, std::move(task));
  }
};

}  // namespace zklock::sim
