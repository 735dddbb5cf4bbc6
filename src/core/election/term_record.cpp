#include "core/election/term_record.h"

#include <fmt/format.h>

#include "core/queue/entry.h"
#include "core/records/lock_record.h"

namespace zklock::core {

bool is_own_term(const TermRecord& term, const TicketInfo& candidate) {
  return term.id == candidate.id && term.host == candidate.host && term.machine &&
         term.machine == candidate.machine;
}

bool bars(const TermRecord& last, const TicketInfo& candidate) {
  if (last.ended) return false;
  // Nobody fences their own host.
  if (last.failed) return !candidate.fences || is_own_term(last, candidate);
  return last.wants_fence && !candidate.fences;
}

std::string explain_bar(const SessionPlan& session, std::string_view name, const TermRecord& last) {
  const std::string wrong =
      last.failed ? fmt::format(
                        "the on-demote of {} has failed, so nobody leads until it succeeds or another "
                        "candidate has fenced that one",
                        quote(last.id))
                  : fmt::format(
                        "the term of {} did not end in order, so only a candidate with --fence may "
                        "follow it",
                        quote(last.id));
  return fmt::format("{}; once you know that it has stopped, run: {}", wrong, forget_line(session, name));
}

// If the reply to the write is lost, the next read finds the term ended.
Task<> end_term(Client& zk, const Plan& plan, Token token, StopReason reason) {
  const std::string& name = plan.name();
  const std::string path = plan.layout.term(name);
  for (;;) {
    const auto synced = zk.sync();
    const Reply stored = co_await zk.get(path);
    const Result<TermRecord> found = read_term(stored.text);
    if (!found || found->token != token || found->ended) co_return Done{};
    TermRecord term = *found;
    term.ended = true;
    term.reason = reason_name(reason);
    const Multi write{{Check{plan.layout.lock(name) + '/' + term.ticket},
                       Set{path, write_term(term, stored.text, stored.stat.modified), stored.stat.version}}};
    const Reply reply = co_await zk.commit(write).or_fail("write it", path);
    if (reply.code != Code::unanswered) co_return Done{};
  }
}

Task<> finish_term(Step& step, Client& zk, const Plan& plan, Leaving& leaving, Token token,
                   StopReason reason) {
  leaving.allow_more(leaving.stands_again);
  const auto why = co_await leaving.attend(end_term(zk, plan, token, reason), true);
  if (why) {
    step.say(plan.hooks.fence ? Level::warning : Level::detail,
             "cannot record the end of the term of {}: {}; the next leader may fence this one", plan.quoted(),
             *why);
  }
  co_return Done{};
}

// After a write that fails, or whose reply is lost, it looks again.
Task<> record_demotion(Client& zk, const Plan& plan, Token token, StopReason reason, bool succeeded,
                       bool& stored) {
  const std::string path = plan.layout.term(plan.name());
  for (stored = false; !stored;) {
    const auto synced = zk.sync();
    const auto read_state = zk.get(plan.layout.state());
    const Reply record = co_await zk.get(path);
    const Reply state = co_await read_state;
    const Result<TermRecord> found = read_term(record.text);
    if (!found || found->token != token) break;
    stored = found->ended || (found->failed && !succeeded);
    if (stored) break;
    if (is_refusal(state)) co_return refusal("write it", plan.layout.state(), state);
    TermRecord term = *found;
    term.ended = succeeded;
    term.failed = !succeeded;
    if (!term.reason) term.reason = reason_name(reason);
    const Multi write{{Set{path, write_term(term, record.text, record.stat.modified), record.stat.version},
                       unless_overtaken(plan.layout, state)}};
    const Reply reply = co_await zk.commit(write).or_fail("write it", path);
    stored = reply.code == Code::ok;
  }
  co_return Done{};
}

}  // namespace zklock::core
