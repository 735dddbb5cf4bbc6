// The check, on-follow or a retry of on-demote: a hook that is no part of a term, runs again and again, and
// is killed on its own.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/call/plan.h"
#include "core/machine/step.h"

namespace zklock::core {

// How long to wait after so many failures in a row.
Duration back_off(int failures);

class SideHook {
 public:
  // Hears of each run that is not withdrawn: what went wrong, such as "exited with status 1", or none.
  using Listener = std::function<void(const std::optional<std::string>&)>;
  SideHook(Step& step, const Plan& plan, Role role, Listener listener)
      : step_(step), plan_(plan), role_(role), listener_(std::move(listener)) {}

  void start(Environment environment);
  // Kills it if it is overdue.
  void advance();
  void exited(const Exited& event);
  void withdraw();

  bool running() const { return running_; }

 private:
  std::optional<Duration> own_timeout() const {
    return role_ == Role::check ? plan_.hooks.check_timeout : std::nullopt;
  }

  Step& step_;
  const Plan& plan_;
  Role role_;
  Listener listener_;
  bool running_ = false;
  Time until_ = never;  // never, once it has ended or been killed
};

}  // namespace zklock::core
