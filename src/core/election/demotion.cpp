#include "core/election/demotion.h"

#include "core/election/term_record.h"

namespace zklock::core {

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
  debt_->paid = !failure;
  if (!failure)
    return step_.say(Level::warning, "the on-demote hook of " + plan_.quoted() + " has succeeded");
  debt_->next_try = hook_.retry("on-demote", *failure, ++debt_->failures);
}

// Ahead of the release, so that the next candidate finds it. Meanwhile on-demote is tried again.
Task<> Demotion::finish(Leaving& leaving, bool is_new) {
  leaving.needs_any_session = true;
  if (session_.closed()) session_.reopen();
  if (!leaving.stands_again && hook_.running()) {
    co_await zk_.until([this] { return !hook_.running(); });
    leaving.allow(session_.span().timeout / 3);
  }
  leaving.allow_more(leaving.stands_again);
  bool stored = false;
  const auto why = co_await leaving.attend(
      record_demotion(zk_, plan_, debt_->token, debt_->reason, debt_->paid, stored), false);
  if (why)
    step_.say(Level::error, "cannot record how the on-demote of {} has gone: {}", plan_.quoted(), *why);
  if (!leaving.stands_again && unpaid()) {
    step_.say(Level::warning,
              "ending with the on-demote of " + plan_.quoted() + " still owed; see zklock status");
  } else if (leaving.stands_again && !stored && is_new) {
    // Then only the lock itself can keep the others out.
    co_await zk_.until([&] { return !unpaid() || leaving.hurried() || !leaving.has_ticket(); });
  }
  co_return Done{};
}

}  // namespace zklock::core
