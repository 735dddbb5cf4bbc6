// The end of a Call: it leaves the records as they should be, and releases.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/values.h"
#include "core/call/call.h"
#include "core/lock/receipt.h"
#include "core/lock/term_record.h"
#include "core/session/denial.h"

namespace zklock::core {

void Call::begin_leaving(Duration effort) {
  state_ = Leaving{step_.now() + std::max(effort, parting)};
  confirming_.reset();
  leaving_.emplace(leave());
}

// Closing the session releases all that is not durable, at once.
Task<> Call::leave() {
  const std::string& name = plan_.names.front();
  if (!denied_path_.empty()) co_await tell_of_denial();
  if (may_hide_a_loss() && has_ticket() && session_.seems_cut_off())
    co_await attend(look_for_tickets(attempt()->tickets(), false), true);
  if ((!job_ || job_->never_began()) && acquisition_->runs().start_sent()) {
    co_await take_back_start();
  } else if (plan_.schedule.keeps_record() && checkpoint_.hold.token &&
             !checkpoint_.hold.recorded.value_or(false)) {
    co_await record_result();
  } else if (plan_.detaches() && job_ && job_->ended_in_order() && has_ticket()) {
    // The receipt stays if the hold was cut short, for release to find.
    co_await attend(remove_receipt(zk_, name, plan_.layout.receipt(name, *checkpoint_.hold.token)), true);
  } else if (demotion_.debt()) {
    co_await record_debt();
  } else if (term_is_clean()) {
    co_await record_end_of_term();
  }

  if (job_ && attempt() != nullptr && attempt()->gone()) ticket_is_gone();
  const bool had_hold = stake() == Stake::hold;
  if (stake() != Stake::nothing) co_await release_durable();

  const Time& until = allow_time(job_ && checkpoint_.stand_again);
  session_.close();
  if (acquisition_) acquisition_->drop_attempt();
  // Each handshake renews the session, so tries that get no further would keep its tickets for good.
  co_await zk_.until([&] { return session_.closed() || step_.wait_until(until) || session_.no_progress(); });
  if (!session_.closed() && (!plan_.persist || (!had_hold && stake() != Stake::nothing))) {
    const bool known = checkpoint_.ending == Ending::lost || checkpoint_.ending == Ending::unreachable;
    step_.say(known ? Level::detail : Level::warning,
              fmt::format("cannot release {}: ZooKeeper does not answer; the ticket expires within {}",
                          quote(name), format_duration(session_.span().timeout)));
  }
  co_await zk_.until([this] { return !demotion_.hook().running(); });
  co_return Done{};
}

// The rest of the time is for the release.
Task<> Call::tell_of_denial() {
  const Task<> asking = add_who_is_admitted(zk_, denied_path_, message_);
  const Time until = step_.now() + parting;
  co_await zk_.until([&] { return asking.done() || step_.wait_until(until); });
  step_.say(Level::error, message_);
  co_return Done{};
}

Task<> Call::take_back_start() {
  needs_any_session_ = true;
  acquisition_->drop_attempt();
  const auto why = co_await attend(acquisition_->runs().take_back_start(), false);
  if (why) {
    step_.say(Level::error,
              fmt::format("cannot take back the start of {}, which never ran: {}; it may count as crashed",
                          quote(plan_.names.front()), *why));
  }
  co_return Done{};
}

bool Call::may_hide_a_loss() const {
  return checkpoint_.ending == Ending::ran && plan_.purpose == Purpose::run && !plan_.continue_on_loss;
}

// A ticket that is gone sooner than it could expire was deleted, and for all that anybody knows while the job
// ran.
void Call::ticket_is_gone() {
  if (!may_hide_a_loss() || step_.now() >= lease_.deadline()) return;
  decide({Ending::lost, "its ticket was deleted while ZooKeeper was out of reach"});
  step_.say(Level::error, fmt::format("lost lock {}: {}", quote(plan_.names.front()), message_));
}

// If their deletion goes right behind this, a second try would tell nothing.
Task<> Call::look_for_tickets(std::vector<Entry> tickets, bool deletion_follows) {
  std::optional<Client::Answer> synced;
  if (!deletion_follows) synced = zk_.sync();
  std::vector<Client::Answer> answers;
  answers.reserve(tickets.size());
  for (const Entry& ticket : tickets) answers.push_back(zk_.get(ticket.path));
  for (const auto& answer : answers) {
    const Reply reply = co_await answer;
    if (reply.code == Code::no_node && !(deletion_follows && reply.repeated)) ticket_is_gone();
  }
  co_return Done{};
}

// A candidate cannot stand again without ZooKeeper, and must not queue behind its own old ticket. So it has
// no limit, unless it is told to end.
const Time& Call::allow_time(bool unlimited) {
  auto& leaving = std::get<Leaving>(state_);
  leaving.until = unlimited && !leaving.hurried ? never : std::max(leaving.until, step_.now() + parting / 4);
  session_.hurry_for(leaving.until);
  return leaving.until;
}

Task<> Call::release_durable() {
  const auto known = attempt() != nullptr ? attempt()->tickets() : std::vector<Entry>();
  if (acquisition_) acquisition_->drop_attempt();
  allow_time(checkpoint_.stand_again);
  const Task<> looking = look_for_tickets(may_hide_a_loss() ? known : std::vector<Entry>(), true);
  const auto why = co_await attend(give_back_tickets(known), false);
  if (!why || stake() != Stake::hold) co_return Done{};

  const std::string& name = plan_.names.front();
  // A renewal can have arrived although its reply has not, and nobody breaks a hold whose session lives.
  const Duration most = std::max(*plan_.persist, session_.span().timeout);
  const std::string end =
      *plan_.persist == forever ? "further notice" : "it expires, in up to " + format_duration(most);
  step_.say(Level::error,
            fmt::format("cannot {} {}: {}; it stays held until {}; to free it, run: {}",
                        checkpoint_.keeps_hold ? "record the failure under" : "release", quote(name), *why,
                        end, evict_line(plan_.session, name, checkpoint_.hold.token, true)));
  co_return Done{};
}

Task<> Call::give_back_tickets(std::vector<Entry> known) {
  const std::uint64_t seed = plan_.inherited ? plan_.inherited->call : plan_.session.seed;
  const auto kept = co_await give_back(zk_, plan_, call_id(seed), checkpoint_.keeps_hold, known);
  given_back_ = true;
  if (!plan_.keep_on_failure) co_return Done{};
  for (const Entry& entry : kept) {
    const std::string& name = *std::ranges::find(plan_.names, parent_of(entry.path),
                                                 [&](const auto& each) { return plan_.layout.lock(each); });
    const auto slot = checkpoint_.hold.slot;
    step_.say(Level::warning,
              fmt::format("keeping {}lock {}, as the job is not known to have succeeded; to free it, run: {}",
                          slot ? "slot " + quote(plan_.slots[*slot]) + " of " : "", quote(name),
                          evict_line(plan_.session, name, entry.token(), false)));
  }
  co_return Done{};
}

Task<> Call::record_result() {
  std::optional<std::string> why = "the lock was lost first";
  if (has_ticket()) {
    const auto& exit = job_->command_exit();
    const auto status = exit ? std::optional(exit->shell_status()) : std::nullopt;
    why = co_await attend(
        acquisition_->runs().record_end(attempt()->position().own(), job_->result(), status), true);
  }
  checkpoint_.hold.recorded = !why;
  if (why)
    step_.say(Level::error, fmt::format("cannot record the result of {}: {}; the run counts as crashed",
                                        quote(plan_.names.front()), *why));
  co_return Done{};
}

Task<> Call::record_end_of_term() {
  allow_time(checkpoint_.stand_again);
  const auto why = co_await attend(end_term(zk_, plan_, *checkpoint_.hold.token), true);
  if (why) {
    step_.say(plan_.hooks.fence ? Level::warning : Level::detail,
              fmt::format("cannot record the end of the term of {}: {}; the next leader may fence this one",
                          quote(plan_.names.front()), *why));
  }
  co_return Done{};
}

// Ahead of the release, so that the next candidate finds it. Meanwhile on-demote is tried again.
Task<> Call::record_debt() {
  const std::string& name = plan_.names.front();
  needs_any_session_ = true;
  if (!job_) acquisition_->drop_attempt();
  if (session_.closed()) session_.reopen();
  if (!checkpoint_.stand_again && demotion_.hook().running()) {
    co_await zk_.until([this] { return !demotion_.hook().running(); });
    std::get<Leaving>(state_).until = step_.now() + session_.span().timeout / 3;
  }
  allow_time(checkpoint_.stand_again);
  bool stored = false;
  const auto why = co_await attend(
      record_demotion(zk_, plan_, demotion_.debt()->token, !demotion_.unpaid(), stored), false);
  if (why)
    step_.say(Level::error,
              fmt::format("cannot record how the on-demote of {} has gone: {}", quote(name), *why));
  if (!checkpoint_.stand_again) {
    if (!demotion_.unpaid()) co_return Done{};
    // Whoever has stopped zklock must not take the host for safe.
    decide({Ending::system_error, "its on-demote is still owed"});
    step_.say(Level::warning,
              fmt::format("ending with the on-demote of {} still owed; see zklock status", quote(name)));
  } else if (!stored && job_ && job_->demote_failed()) {
    // Then only the lock itself can keep the others out.
    co_await zk_.until([this] {
      return !demotion_.unpaid() || std::get<Leaving>(state_).hurried || !(plan_.inherited || has_ticket());
    });
  }
  co_return Done{};
}

// Gives the task what time is left. Returns why it has not succeeded, if it has not.
Task<std::optional<std::string>> Call::attend(Task<> task, bool needs_ticket) {
  const auto lost = [&] { return needs_ticket && (plan_.inherited ? session_.closed() : !has_ticket()); };
  const Time& until = std::get<Leaving>(state_).until;
  co_await zk_.until([&] {
    return task.done() || lost() || step_.wait_until(until) || (until == never && session_.no_progress());
  });
  if (!task.done()) co_return std::string(lost() ? "the lock was lost first" : "ZooKeeper does not answer");
  co_return task.outcome() ? std::optional(task.outcome()->message) : std::nullopt;
}

}  // namespace zklock::core
