#include "core/call/demotion.h"

#include <fmt/format.h>

#include "base/text.h"

namespace zklock::core {

Demotion::Demotion(Step& step, const Plan& plan)
    : step_(step),
      plan_(plan),
      debt_(plan.inherited ? plan.inherited->past.debt : plan.past.debt),
      hook_(step, plan, Role::demote_again, [this](const auto& failure) { ended(failure); }) {}

void Demotion::owe(Debt debt) {
  debt.next_try = step_.now() + back_off(debt.failures);
  debt_ = debt;
}

void Demotion::advance(bool may_start) {
  hook_.advance();
  if (!unpaid() || !may_start || hook_.running() || !step_.wait_until(debt_->next_try)) return;
  hook_.start({{"ZKLOCK_LEADER", ""},
               {"ZKLOCK_TOKEN", std::to_string(debt_->token)},
               {"ZKLOCK_REASON", std::string(reason_name(debt_->reason))}});
}

void Demotion::ended(const std::optional<std::string>& failure) {
  const std::string hook = "the on-demote hook of " + quote(plan_.names.front());
  debt_->paid = !failure;
  if (!failure) return step_.say(Level::warning, hook + " has succeeded");
  const Duration pause = back_off(++debt_->failures);
  debt_->next_try = step_.now() + pause;
  step_.say(Level::error, fmt::format("{} {}; trying again in {}", hook, *failure, format_duration(pause)));
}

}  // namespace zklock::core
