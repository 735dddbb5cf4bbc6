#include "core/election/last_term.h"

#include "core/election/term_record.h"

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
  return barred_by_ ? std::optional(failure_) : std::nullopt;
}

// Only at the start. One that has served beside this call is another, whatever its id, with its own hooks.
Task<> LastTerm::look_for_former_self() {
  const Reply stored = co_await zk_.get(path_);
  const Result<TermRecord> term = read_term(stored.text);
  if (!term || term->ended || !is_own_term(*term, plan_.info)) co_return Done{};
  const Seen seen = co_await look_at(term->pid, term->pid_space);
  if (seen.running && !term->failed) {
    // A restart need not wait for it to end.
    const Reply ticket = co_await zk_.get(plan_.layout.lock(plan_.name()) + '/' + term->ticket);
    const auto candidate = read_ticket(ticket.text).candidate;
    if (ticket.code == Code::ok && (!candidate || candidate->phase != Phase::stopping)) co_return Done{};
  }
  of_former_self_ = term->token;
  co_await takes_up(*term);
  co_return Done{};
}

Task<bool> LastTerm::takes_up(TermRecord term) {
  if (!term.failed || term.token != of_former_self_) co_return false;
  const Seen seen = co_await look_at(term.pid, term.pid_space);
  if (seen.running && term.pid != plan_.info.pid) co_return false;
  step_.say(Level::warning, "the last term of {} was this candidate's, and its on-demote is still owed",
            plan_.quoted());
  demotion_.owe({.token = term.token, .reason = StopReason::abandoned});
  co_return true;
}

// A later term is judged when this candidate's turn comes.
Task<> LastTerm::await_clearance() {
  for (;;) {
    const Reply stored = co_await zk_.get(path_, true);
    const Result<TermRecord> term = read_term(stored.text);
    if (!term || term->token != barred_by_ || !bars(*term, plan_.info)) co_return Done{};
    const bool taken_up = co_await takes_up(*term);
    if (taken_up) co_return Done{};
    // Nothing tells of the end of a former self that is still trying.
    const Time again =
        term->failed && term->token == of_former_self_ ? step_.now() + std::chrono::seconds(1) : never;
    co_await zk_.until([&] { return !zk_.watching(path_) || step_.wait_until(again); });
  }
}

Task<> LastTerm::settle_debt() {
  co_await zk_.until([this] { return !demotion_.unpaid(); });
  bool stored = false;
  const Task<> recording =
      record_demotion(zk_, plan_, demotion_.debt()->token, demotion_.debt()->reason, true, stored);
  co_await zk_.until([&] { return recording.done(); });
  if (const auto& problem = recording.outcome())
    step_.say(Level::error, "cannot record the end of the term of {}: {}", plan_.quoted(), problem->message);
  exit_ = demotion_.debt()->then_exit;
  of_former_self_.reset();
  demotion_.close();
  co_return Done{};
}

}  // namespace zklock::core
