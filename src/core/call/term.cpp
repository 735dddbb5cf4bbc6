#include "core/call/term.h"

#include <fmt/format.h>

#include "base/text.h"
#include "core/lock/lock_record.h"
#include "core/lock/term_record.h"

namespace zklock::core {

Term::Term(Step& step, Client& zk, const Plan& plan, Job& job, const Entry& ticket)
    : step_(step), zk_(zk), plan_(plan), job_(job), recording_(record(ticket)) {}

// If the reply to the write is lost, the next read finds our token.
Task<> Term::record(Entry ticket) {
  const std::string action = "record the term of " + quote(plan_.names.front());
  const std::string path = plan_.layout.term(plan_.names.front());
  const TermRecord own{.token = ticket.token(),
                       .ticket = ticket.ticket.node,
                       .id = plan_.info.id.value_or(""),
                       .host = plan_.info.host.value_or(""),
                       .wants_fence = plan_.info.fences,
                       .machine = plan_.info.machine,
                       .pid = plan_.info.pid,
                       .pid_space = plan_.info.pid_space};
  std::optional<Token> dealt_with;
  for (bool written = false; !written;) {
    // A durable hold may be in a new session by now, on a server that lags.
    const auto synced = zk_.sync();
    const Reply stored = co_await zk_.get(path);
    last_is_known_ = false;
    if (is_refusal(stored)) co_return refusal(action, path, stored);
    if (stored.code == Code::ok) {
      const Result<TermRecord> last = read_term(stored.text);
      if (!last) co_return unreadable(action, path, stored.text);
      if (last->token == own.token && last->ticket == own.ticket) break;
      if (bars(*last, plan_.info)) {
        barred_by_ = last->token;
        co_return Outcome{Ending::busy, explain_bar(plan_.session, plan_.names.front(), *last)};
      }
      if (!last->ended && std::exchange(dealt_with, last->token) != last->token) co_await deal_with(*last);
    }
    last_is_known_ = true;
    const Multi nothing_else;
    written = co_await write_as_holder(zk_, action, ticket.path, path, stored, write_term(own, stored.text),
                                       nothing_else);
  }
  co_return Done{};
}

Task<> Term::deal_with(TermRecord last) {
  if (is_own_term(last, plan_.info)) {
    carries_debt_ = true;
  } else if (plan_.hooks.fence) {
    // A reply has led here, and the job may have been stopped since the last step.
    co_await zk_.until([this] { return job_.opening(); });
    job_.fence(last);
    co_await zk_.until([this] { return job_.opening(); });
  } else if (plan_.hooks.on_demote) {
    step_.say(Level::warning,
              fmt::format("the term of {} in {} is not known to have ended in order, and there is no --fence",
                          quote(last.id), quote(plan_.names.front())));
  }
  co_return Done{};
}

void Term::advance() {
  if (job_.reason() != StopReason::none) recording_.reset();
  if (recording_) zk_.advance();
  if (!recording_ || !recording_->done()) return;
  const auto& problem = recording_->outcome();
  // A fence needs the record. With on-demote, a leader must at least know that the last one's has not failed.
  const bool needs_record = plan_.hooks.fence || (plan_.hooks.on_demote && !last_is_known_);
  if (barred_by_) {
    job_.fail(problem->message, fmt::format("cannot lead {}: ", quote(plan_.names.front())));
  } else if (problem && needs_record) {
    job_.fail(problem->message);
  } else {
    if (problem) step_.say(Level::warning, problem->message + "; nobody can fence this term");
    job_.begin();
  }
  recording_.reset();
}

}  // namespace zklock::core
