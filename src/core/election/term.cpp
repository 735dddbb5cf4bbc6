#include "core/election/term.h"

#include "core/election/term_record.h"
#include "core/records/lock_record.h"

namespace zklock::core {

// If the reply to the write is lost, the next read finds our token.
Task<> Term::record(Entry ticket) {
  const std::string action = "record the term of " + plan_.quoted();
  const std::string path = plan_.layout.term(plan_.name());
  const TermRecord own{.token = ticket.token(),
                       .ticket = ticket.ticket.node,
                       .id = plan_.id(),
                       .host = plan_.info.host.value_or(""),
                       .wants_fence = plan_.info.fences,
                       .machine = plan_.info.machine,
                       .pid = plan_.info.pid,
                       .pid_space = plan_.info.pid_space};
  std::optional<Token> dealt_with;
  for (bool written = false; !written;) {
    // A durable hold may be in a new session by now, on a server that lags.
    const auto synced = zk_.sync();
    last_is_known_ = false;
    const Reply stored = co_await zk_.get(path).or_fail(action);
    if (stored.code == Code::ok) {
      const Result<TermRecord> last = read_term(stored.text);
      if (!last) co_return unreadable(action, path, stored.text);
      if (last->token == own.token && last->ticket == own.ticket) break;
      if (bars(*last, plan_.info)) {
        barred_by_ = last->token;
        co_return Outcome{Ending::busy, explain_bar(plan_.session, plan_.name(), *last)};
      }
      if (!last->ended && std::exchange(dealt_with, last->token) != last->token) co_await deal_with(*last);
    }
    last_is_known_ = true;
    const Multi nothing_else;
    const std::string data = write_term(own, stored.text, stored.stat.modified);
    written = co_await write_as_holder(zk_, action, ticket.path, path, stored, data, nothing_else);
  }
  co_return Done{};
}

Task<> Term::deal_with(TermRecord last) {
  if (is_own_term(last, plan_.info)) {
    carries_debt_ = true;
  } else if (plan_.hooks.fence) {
    to_fence_ = last;
    co_await zk_.until([this] { return !to_fence_ && !fencing_; });
  } else if (plan_.hooks.on_demote) {
    step_.say(Level::warning,
              "the term of {} in {} is not known to have ended in order, and there is no --fence",
              quote(last.id), plan_.quoted());
  }
  co_return Done{};
}

Term::Next Term::advance(bool idle) {
  if (!recording_) return Wait{};
  if (idle) fencing_ = false;
  zk_.advance();
  if (to_fence_) {
    fencing_ = true;
    return *std::exchange(to_fence_, std::nullopt);
  }
  if (!recording_->done()) return Wait{};
  const auto problem = recording_->outcome();
  recording_.reset();
  if (!problem) return Begin{};
  // A fence needs the record. With on-demote, a leader must at least know that the last one's has not failed.
  if (barred_by_ || plan_.hooks.fence || (plan_.hooks.on_demote && !last_is_known_)) {
    step_.say(Level::error, (barred_by_ ? "cannot lead " + plan_.quoted() + ": " : "") + problem->message);
    return Problem{problem->message};
  }
  step_.say(Level::warning, problem->message + "; nobody can fence this term");
  return Begin{};
}

}  // namespace zklock::core
