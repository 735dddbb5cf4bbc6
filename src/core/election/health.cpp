#include "core/election/health.h"

#include <fmt/format.h>

namespace zklock::core {

Health::Health(const Part& call, bool was_healthy) : Part(call), was_healthy_(was_healthy) {
  if (!plan_.hooks.check) return;
  next_ = step_.now();
  silent_until_ = step_.now() + std::chrono::seconds(1);
  // A term may have changed the host, so even one that was healthy is checked before it stands again.
  passes_needed_ = was_healthy ? 1 : plan_.hooks.check_rise;
}

void Health::advance() {
  hook_.advance();
  if (!hook_.running() && step_.wait_until(next_))
    hook_.start({{"ZKLOCK_LEADER", ""}, {"ZKLOCK_TOKEN", ""}, {"ZKLOCK_REASON", "check"}});
  if (good() || complaint_ || !step_.wait_until(silent_until_)) return;
  complaint_ = "the check has yet to pass";
  if (!was_healthy_ && plan_.hooks.check_rise > 1)
    *complaint_ += fmt::format(" {} times in a row", plan_.hooks.check_rise);
}

void Health::ended(const std::optional<std::string>& failure) {
  next_ = step_.now() + plan_.hooks.check_interval;
  if (failure) return failed(*failure);
  failures_ = 0;
  if (!good() && --passes_needed_ > 0) return;
  complaint_.reset();
  told_ = false;
}

void Health::failed(const std::string& how) {
  const std::string what = fmt::format("the check of {} {}", plan_.quoted(), how);
  if (good() && ++failures_ < plan_.hooks.check_fall) {
    return step_.say(Level::warning, "{} (failure {} of {})", what, failures_, plan_.hooks.check_fall);
  }
  if (!std::exchange(told_, true)) step_.say(Level::error, what + "; not standing until it passes");
  passes_needed_ = plan_.hooks.check_rise;
  complaint_ = "the check " + how;
}

}  // namespace zklock::core
