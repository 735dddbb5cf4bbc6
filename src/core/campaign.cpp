#include "core/campaign.h"

#include <fmt/core.h>

#include "core/text.h"
#include "core/values.h"

namespace zklock::core {

using namespace std::chrono_literals;

Duration back_off(int failed_terms) {
  if (failed_terms == 0) return 0s;
  return std::min<Duration>(1s * (1 << std::min(failed_terms - 1, 6)), 1min);
}

Campaign::Campaign(Agenda& agenda, const Plan& plan)
    : agenda_(agenda),
      plan_(plan),
      stand_from_(agenda.now() + back_off(plan.failed_terms)),
      health_(plan.hooks.check ? Health::unknown : Health::good),
      next_check_(plan.hooks.check ? agenda.now() : never) {
  if (plan.failed_terms > 0) {
    agenda.say(Level::warning, fmt::format("standing for {} again in {}", quote(plan.names.front()),
                                           format_duration(back_off(plan.failed_terms))));
  }
}

bool Campaign::may_stand() { return agenda_.due(stand_from_) && health_ == Health::good; }

void Campaign::start(Hook& hook, const std::string& leader, const std::string& token,
                     const std::string& reason) {
  hook.running = true;
  hook.until = agenda_.now() + plan_.hooks.timeout;
  agenda_.due(hook.until);
  agenda_.add(Start{hook.role,
                    {{"ZKLOCK_NAME", plan_.names.front()},
                     {"ZKLOCK_ID", plan_.info.id.value_or("")},
                     {"ZKLOCK_LEADER", leader},
                     {"ZKLOCK_TOKEN", token},
                     {"ZKLOCK_REASON", reason}}});
}

bool Campaign::overran(Hook& hook) {
  if (!hook.running || !agenda_.due(hook.until)) return false;
  hook.until = never;
  agenda_.add(KillHook{hook.role});
  return true;
}

void Campaign::follow(const Entry* leader) {
  if (overran(follow_)) {
    agenda_.say(Level::error, fmt::format("the on-follow hook of {} {}", quote(plan_.names.front()),
                                          plan_.hooks.overrun()));
  }
  // Leaders that came and went during a slow on-follow are passed over.
  if (leader == nullptr || follow_.running || followed_ == leader->token()) return;
  followed_ = leader->token();
  agenda_.say(Level::detail, fmt::format("{} leads {}", describe(*leader), quote(plan_.names.front())));
  if (plan_.hooks.on_follow) {
    start(follow_, leader->info.id.value_or("").substr(0, longest_name), std::to_string(leader->token()),
          "following");
  }
}

void Campaign::check_health() {
  if (overran(check_)) checked(plan_.hooks.overrun());
  if (!check_.running && agenda_.due(next_check_)) start(check_, "", "", "check");
}

void Campaign::checked(const std::optional<std::string>& complaint) {
  const std::string name = quote(plan_.names.front());
  if (complaint && health_ != Health::bad) {
    agenda_.say(Level::error,
                fmt::format("the check of {} {}; not standing until it passes", name, *complaint));
  } else if (!complaint && health_ == Health::bad) {
    agenda_.say(Level::warning, fmt::format("the check of {} passes again", name));
  }
  health_ = complaint ? Health::bad : Health::good;
}

void Campaign::exited(const Exited& event) {
  if (event.role == Role::check) {
    check_.running = false;
    next_check_ = agenda_.now() + plan_.hooks.check_interval;
    if (check_.until != never)
      checked(event.exit.success() ? std::nullopt : std::optional(describe(event.exit)));
  } else if (event.role == Role::on_follow) {
    follow_.running = false;
    if (follow_.until != never && !event.exit.success()) {
      agenda_.say(Level::error, fmt::format("the on-follow hook of {} {}", quote(plan_.names.front()),
                                            describe(event.exit)));
    }
  }
}

void Campaign::withdraw() {
  for (Hook* hook : {&check_, &follow_}) {
    if (hook->running && std::exchange(hook->until, never) != never) agenda_.add(KillHook{hook->role});
  }
}

void Campaign::announce(const std::string& role, bool ready) {
  if (std::exchange(announced_, role) != role) agenda_.add(Announce{role, ready});
}

}  // namespace zklock::core
