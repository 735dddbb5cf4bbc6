#include "core/call/election.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/values.h"

namespace zklock::core {

using namespace std::chrono_literals;

Duration back_off(int failed_terms) {
  if (failed_terms == 0) return 0s;
  return std::min<Duration>(1s * (1 << std::min(failed_terms - 1, 6)), 1min);
}

Election::Election(Step& step, const Plan& plan)
    : step_(step),
      plan_(plan),
      stand_from_(step.now() + back_off(plan.failed_terms)),
      health_(plan.hooks.check ? Health::unknown : Health::good),
      next_check_(plan.hooks.check ? step.now() : never) {
  if (plan.failed_terms > 0) {
    step.say(Level::warning, fmt::format("standing for {} again in {}", quote(plan.names.front()),
                                         format_duration(back_off(plan.failed_terms))));
  }
}

bool Election::may_stand() { return step_.wait_until(stand_from_) && health_ == Health::good; }

void Election::start(Hook& hook, const std::string& leader, const std::string& token,
                     const std::string& reason) {
  hook.running = true;
  hook.until = step_.now() + plan_.hooks.timeout;
  step_.wait_until(hook.until);
  step_.add(Start{hook.role,
                  {{"ZKLOCK_NAME", plan_.names.front()},
                   {"ZKLOCK_ID", plan_.info.id.value_or("")},
                   {"ZKLOCK_LEADER", leader},
                   {"ZKLOCK_TOKEN", token},
                   {"ZKLOCK_REASON", reason}}});
}

bool Election::overran(Hook& hook) {
  if (!hook.running || !step_.wait_until(hook.until)) return false;
  hook.until = never;
  step_.add(KillHook{hook.role});
  return true;
}

void Election::follow(const Entry* leader) {
  if (overran(follow_)) {
    step_.say(Level::error,
              fmt::format("the on-follow hook of {} {}", quote(plan_.names.front()), plan_.hooks.overrun()));
  }
  // Leaders that came and went during a slow on-follow are passed over.
  if (leader == nullptr || follow_.running || followed_ == leader->token()) return;
  followed_ = leader->token();
  step_.say(Level::detail, fmt::format("{} leads {}", describe(*leader), quote(plan_.names.front())));
  if (plan_.hooks.on_follow) {
    start(follow_, leader->info.id.value_or("").substr(0, longest_name), std::to_string(leader->token()),
          "following");
  }
}

void Election::check_health() {
  if (overran(check_)) checked(plan_.hooks.overrun());
  if (!check_.running && step_.wait_until(next_check_)) start(check_, "", "", "check");
}

void Election::checked(const std::optional<std::string>& complaint) {
  const std::string name = quote(plan_.names.front());
  if (complaint && health_ != Health::bad) {
    step_.say(Level::error,
              fmt::format("the check of {} {}; not standing until it passes", name, *complaint));
  } else if (!complaint && health_ == Health::bad) {
    step_.say(Level::warning, fmt::format("the check of {} passes again", name));
  }
  health_ = complaint ? Health::bad : Health::good;
}

void Election::exited(const Exited& event) {
  if (event.role == Role::check) {
    check_.running = false;
    next_check_ = step_.now() + plan_.hooks.check_interval;
    if (check_.until != never)
      checked(event.exit.success() ? std::nullopt : std::optional(describe(event.exit)));
  } else if (event.role == Role::on_follow) {
    follow_.running = false;
    if (follow_.until != never && !event.exit.success()) {
      step_.say(Level::error,
                fmt::format("the on-follow hook of {} {}", quote(plan_.names.front()), describe(event.exit)));
    }
  }
}

void Election::withdraw() {
  for (Hook* hook : {&check_, &follow_}) {
    if (hook->running && std::exchange(hook->until, never) != never) step_.add(KillHook{hook->role});
  }
}

void Election::announce(const std::string& role, bool ready) {
  if (std::exchange(announced_, role) != role) step_.add(Announce{role, ready});
}

}  // namespace zklock::core
