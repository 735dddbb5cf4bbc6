#include "core/call/last_term.h"

#include <fmt/format.h>

#include "base/text.h"
#include "core/lock/term_record.h"

namespace zklock::core {

Task<> LastTerm::mind() {
  if (!looked_) co_await look_for_former_self();
  looked_ = true;
  if (barred_by_) co_await await_clearance();
  barred_by_.reset();
  if (demotion_.debt()) co_await settle_debt();
  co_return Done{};
}

std::optional<std::string> LastTerm::obstacle() const {
  if (demotion_.debt()) return "its on-demote has failed, and is being tried again";
  return barred_by_ ? std::optional(plan_.failure) : std::nullopt;
}

// Only at the start. One that has run beside this call is another, whatever its id, and has hooks of its own.
Task<> LastTerm::look_for_former_self() {
  const Reply stored = co_await zk_.get(path_);
  const Result<TermRecord> term = read_term(stored.text);
  if (!term || term->ended || !is_own_term(*term, plan_.info)) co_return Done{};
  const Seen seen = co_await neighbours_.look_at(term->pid, term->pid_space);
  if (!seen.running || term->pid == plan_.info.pid) of_former_self_ = term->token;
  takes_up(*term);
  co_return Done{};
}

bool LastTerm::takes_up(const TermRecord& term) {
  if (!term.failed || term.token != of_former_self_) return false;
  step_.say(Level::warning,
            fmt::format("the last term of {} was this candidate's, and its on-demote is still owed",
                        quote(plan_.names.front())));
  demotion_.owe({.token = term.token, .reason = StopReason::abandoned});
  return true;
}

// A later term is judged when this candidate's turn comes.
Task<> LastTerm::await_clearance() {
  for (;;) {
    const Reply stored = co_await zk_.get(path_, true);
    const Result<TermRecord> term = read_term(stored.text);
    if (!term || term->token != barred_by_ || !bars(*term, plan_.info) || takes_up(*term)) co_return Done{};
    co_await zk_.until([this] { return !zk_.watching(path_); });
  }
}

Task<> LastTerm::settle_debt() {
  co_await zk_.until([this] { return !demotion_.unpaid(); });
  bool stored = false;
  const Task<> recording = record_demotion(zk_, plan_, demotion_.debt()->token, true, stored);
  co_await zk_.until([&] { return recording.done(); });
  if (const auto& problem = recording.outcome())
    step_.say(Level::error, fmt::format("cannot record the end of the term of {}: {}",
                                        quote(plan_.names.front()), problem->message));
  exit_ = demotion_.debt()->then_exit;
  of_former_self_.reset();
  demotion_.close();
  co_return Done{};
}

}  // namespace zklock::core
