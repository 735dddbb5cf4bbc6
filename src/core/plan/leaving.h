// The time that a call has at its end, in which each of its records finishes itself and its hold is released.
// Nothing that fails or hangs there may keep the rest from being done.
#pragma once

#include "core/plan/part.h"

namespace zklock::core {

class Leaving : Part {
 public:
  // How long one that is in a hurry to exit still tries to take its ticket along.
  static constexpr Duration parting = std::chrono::seconds(1);

  Leaving(const Part& call, bool again, std::function<bool()> ticket, std::function<void()> drop)
      : Part(call), stands_again(again), has_ticket(std::move(ticket)), drop_attempt(std::move(drop)) {}

  void allow(Duration time) { until_ = step_.now() + time; }
  // For one more step, however late it is.
  void allow_more(bool unlimited);
  void hurry();
  bool hurried() const { return hurried_; }
  bool time_is_up() { return step_.wait_until(until_); }

  // Gives the task what time is left. Returns why it has not succeeded, if it has not.
  Task<std::optional<std::string>> attend(Task<> task, bool needs_ticket);

  // Such a candidate cannot go on without ZooKeeper, and must not queue behind its own old ticket. So it may
  // be allowed all the time that it takes, until it is hurried.
  const bool stands_again;
  const std::function<bool()> has_ticket;
  // Cancels all that the call's attempt is doing, and leaves its tickets where they are.
  const std::function<void()> drop_attempt;
  // Set this for a write that needs no ticket, and a session that ends is followed by another.
  bool needs_any_session = false;

 private:
  Time until_;
  bool hurried_ = false;
};

}  // namespace zklock::core
