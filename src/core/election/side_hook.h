// The check, on-follow or a retry of on-demote: a hook that is no part of a term, runs again and again, and
// is killed on its own.
#pragma once

#include "core/plan/part.h"

namespace zklock::core {

// How long to wait after so many failures in a row.
Duration back_off(int failures);

class SideHook : Part {
 public:
  // Hears of each run that is not withdrawn: what went wrong, such as "exited with status 1", or none.
  using Listener = std::function<void(const std::optional<std::string>&)>;
  SideHook(const Part& call, Role role, Listener listener)
      : Part(call), role_(role), listener_(std::move(listener)) {}

  void start(const Environment& environment);
  // Kills it if it is overdue.
  void advance();
  void exited(const Exited& event);
  void withdraw();
  // Says that it has failed, for the nth time in a row, and returns when to try again.
  Time retry(std::string_view hook, const std::string& failure, int nth);

  bool running() const { return running_; }

 private:
  std::optional<Duration> own_timeout() const {
    return role_ == Role::check ? plan_.hooks.check_timeout : std::nullopt;
  }

  Role role_;
  Listener listener_;
  bool running_ = false;
  Time until_ = never;  // never, once it has ended or been killed
};

}  // namespace zklock::core
