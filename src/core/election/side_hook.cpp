#include "core/election/side_hook.h"

namespace zklock::core {

using namespace std::chrono_literals;

Duration back_off(int failures) {
  if (failures == 0) return 0s;
  return std::min<Duration>(1s * (1 << std::min(failures - 1, 6)), 1min);
}

void SideHook::start(const Environment& environment) {
  running_ = true;
  until_ = step_.now() + own_timeout().value_or(plan_.hooks.timeout);
  step_.wait_until(until_);
  step_.add(plan_.start(role_, environment));
}

void SideHook::advance() {
  if (!step_.wait_until(until_)) return;
  withdraw();
  const auto timeout = own_timeout();
  listener_(timeout ? "ran past --check-timeout (" + format_duration(*timeout) + ")" : plan_.hooks.overrun());
}

void SideHook::exited(const Exited& event) {
  if (event.role != role_) return;
  running_ = false;
  if (std::exchange(until_, never) != never)
    listener_(event.exit.success() ? std::nullopt : std::optional(describe(event.exit)));
}

Time SideHook::retry(std::string_view hook, const std::string& failure, int nth) {
  step_.say(Level::error, "the {} hook of {} {}; trying again in {}", hook, plan_.quoted(), failure,
            format_duration(back_off(nth)));
  return step_.now() + back_off(nth);
}

void SideHook::withdraw() {
  if (std::exchange(until_, never) != never) step_.add(KillHook{role_});
}

}  // namespace zklock::core
