#include "core/call/term.h"

#include <fmt/format.h>

#include "base/text.h"
#include "core/lock/lock_record.h"

namespace zklock::core {

Term::Term(Step& step, Client& zk, const Plan& plan, Job& job, const Entry& ticket)
    : step_(step), zk_(zk), plan_(plan), job_(job), recording_(record(ticket)) {}

// If the reply to the write is lost, the next read finds our token.
Task<> Term::record(Entry ticket) {
  const std::string action = "record the term of " + quote(plan_.names.front());
  const std::string path = plan_.layout.term(plan_.names.front());
  const TermRecord own{ticket.token(), ticket.ticket.node, plan_.info.id.value_or(""),
                       plan_.info.host.value_or("")};
  std::optional<Token> dealt_with;
  for (bool written = false; !written;) {
    // A durable hold may be in a new session by now, on a server that lags.
    const auto synced = zk_.sync();
    const Reply stored = co_await zk_.get(path);
    if (is_refusal(stored)) co_return refusal(action, path, stored);
    if (stored.code == Code::ok) {
      const Result<TermRecord> last = read_term(stored.text);
      if (!last) co_return unreadable(action, path, stored.text);
      if (last->token == own.token && last->ticket == own.ticket) break;
      if (!last->ended && std::exchange(dealt_with, last->token) != last->token) co_await deal_with(*last);
    }
    const Multi nothing_else;
    written = co_await write_as_holder(zk_, action, ticket.path, path, stored, write_term(own, stored.text),
                                       nothing_else);
  }
  co_return Done{};
}

Task<> Term::deal_with(TermRecord last) {
  if (last.id == plan_.info.id && last.host == plan_.info.host) {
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
  // Whoever does not fence can lead without the record.
  const auto& problem = recording_->outcome();
  if (problem && !plan_.hooks.fence)
    step_.say(Level::warning, problem->message + "; nobody can fence this term");
  problem&& plan_.hooks.fence ? job_.fail(problem->message) : job_.begin();
  recording_.reset();
}

// If the reply to the write is lost, the next read finds the term ended.
Task<> end_term(Client& zk, const Plan& plan, Token token) {
  const std::string& name = plan.names.front();
  const std::string path = plan.layout.term(name);
  for (;;) {
    const auto synced = zk.sync();
    const Reply stored = co_await zk.get(path);
    const Result<TermRecord> found = read_term(stored.text);
    if (!found || found->token != token || found->ended) co_return Done{};
    TermRecord term = *found;
    term.ended = true;
    const Multi write{{Check{plan.layout.lock(name) + '/' + term.ticket},
                       Set{path, write_term(term, stored.text), stored.stat.version}}};
    const Reply reply = co_await zk.commit(write);
    if (is_refusal(reply)) co_return refusal("write it", path, reply);
    if (reply.code != Code::unanswered) co_return Done{};
  }
}

}  // namespace zklock::core
