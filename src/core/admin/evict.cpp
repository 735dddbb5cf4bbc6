// zklock evict. It writes a request into one ticket, whose keeper is watching it, and waits for the ticket to
// go. Only the keeper can know that the command is dead, so only it releases, unless the user gives --force.
// A durable ticket under which nothing can be running has no keeper, and is simply deleted. So is any
// hold of acquire by its release, which saves the round trips of asking. The keepers of an owner's hold are
// those of its steps.
#include <fmt/format.h>

#include <span>

#include "base/text.h"
#include "base/values.h"
#include "core/admin/commands.h"
#include "core/election/term_record.h"
#include "core/queue/expiry.h"
#include "core/records/evictions.h"
#include "core/records/home.h"

namespace zklock::core {
namespace {

std::string action(const StopPlan& plan) {
  return (plan.request.kind == StopKind::release ? "release lock " : "evict from lock ") + quote(plan.name);
}

// If one has been seen already, that may have given way since, and have another token.
Task<std::optional<Member>> find_ticket(AdminContext& context, const StopPlan& plan,
                                        const std::optional<Stopped>& seen) {
  const auto scope =
      scope::to_stop(plan.owner, plan.token.has_value(), plan.request.kind == StopKind::release);
  const LockView view = co_await context.view(plan.name, scope);
  if (!plan.token && view.members.empty()) co_await report_failed_demotion(context, plan.name);
  // In a pool, the hold that has ended need not have been the one meant.
  if (!plan.token && view.expired && !view.members.empty() &&
      view.expired->ticket.kind.mode != Mode::exclusive) {
    co_return cannot(
        Ending::misuse, action(plan),
        "one hold had expired, and others go on; choose one with --token, which zklock status shows");
  }
  // That was the holder meant, and not whoever has come after it.
  if (!plan.token && view.expired)
    co_return Outcome{Ending::done, fmt::format("the hold of {} had ended already", describe(*view.expired))};
  if (!plan.token && view.members.empty())
    co_return Outcome{Ending::done, "nobody holds " + quote(plan.name)};
  if (!plan.token && view.members.size() > 1) {
    co_return cannot(Ending::misuse, action(plan),
                     "it has {} holders; choose one with --token, which zklock status shows",
                     view.members.size());
  }
  const Member* member = plan.token ? view.find(*plan.token) : view.members.data();
  if (member != nullptr) co_return std::optional(*member);
  const auto moved = std::ranges::find_if(view.members, [&](const Member& each) {
    return seen && each.entry.info.first_token && each.entry.ticket.id == seen->entry.ticket.id;
  });
  co_return moved != view.members.end() ? std::optional(*moved) : std::nullopt;
}

// The receipt shows that it holds. Its keeper ends on seeing the ticket go.
Multi end_of_hold(const Layout& layout, const std::string& name, const Member& member) {
  const Entry& entry = member.entry;
  Multi transaction{{Delete{entry.path, entry.stat.version}, Delete{layout.receipt(name, entry.token())}}};
  if (member.slot) transaction.steps.emplace_back(Delete{layout.slot(name, *member.slot)});
  return transaction;
}

// A running durable ticket is renewed so often that a write from afar could name a stale version every time.
// Its companion is not written to by anybody else, and its keeper watches that too.
Task<> ask_through_companions(Client& zk, const StopPlan& plan, const Entry& entry) {
  std::vector<Client::Answer> answers;
  for (const Entry& kept : entry.steps.empty() ? std::span(&entry, 1) : entry.steps) {
    if (!kept.info.durable) continue;
    const Multi request{
        {Check{kept.path}, Set{kept.info.durable->companion, write_ticket({.stop = plan.request})}}};
    answers.push_back(zk.commit(request));
  }
  for (const Client::Answer& answer : answers) co_await answer;
  co_return Done{};
}

// False if the ticket must be looked at again: it has changed, or the reply was lost.
Task<bool> ask_to_stop(AdminContext& context, const StopPlan& plan, Entry entry) {
  Client& zk = context.zk;
  if (entry.at_rest() || (entry.info.durable && plan.force)) {
    std::optional<std::string> receipt;
    if (plan.request.kind == StopKind::release)
      receipt = context.plan.layout.receipt(plan.name, entry.token(), entry.owner());
    // After its mark, no renewal changes what has to go with it.
    if (entry.marked()) entry.stat.version = any_version;
    for (Entry& step : entry.steps) step.stat.version = any_version;
    co_return co_await remove_ticket(zk, entry, receipt);
  }
  if (entry.info.stop && !plan.force) co_return true;
  TicketInfo info = entry.info;
  info.stop = plan.request;
  Multi request{{entry.rewrite(info)}};
  if (plan.force) request = {{Delete{entry.path}}};
  const auto written = zk.commit(request);
  if (entry.marked()) co_await ask_through_companions(zk, plan, entry);
  const Reply reply = co_await written.or_fail(action(plan), entry.path);
  co_return reply.code == Code::ok;
}

// False if it must be looked at again.
Task<bool> delete_or_ask(AdminContext& context, const StopPlan& plan, const Member& member, Stopped& seen) {
  const Entry& entry = member.entry;
  if (plan.request.kind == StopKind::release && entry.info.detached && !entry.info.durable &&
      !entry.info.stop) {
    const Reply reply = co_await context.zk.commit(end_of_hold(context.plan.layout, plan.name, member));
    seen.deleted = reply.code == Code::ok;
    if (seen.deleted || reply.code == Code::unanswered) co_return seen.deleted;
  }
  const bool asked = co_await ask_to_stop(context, plan, entry);
  if (!asked) co_return false;
  seen.deleted = plan.force || entry.at_rest();
  if (plan.force && !entry.at_rest()) {
    context.step.say(Level::warning,
                     "deleted the ticket of {}; its command may still be running beside the next holder's, "
                     "and only the fencing token tells them apart",
                     describe(entry));
  }
  co_return true;
}

void log(AdminContext& context, std::string event, const StopPlan& plan, const Entry& entry) {
  Log line{std::move(event), {{"by", plan.request.by}}, entry.token(), plan.name};
  if (entry.info.id) line.details.emplace_back("holder", *entry.info.id);
  if (const auto owner = entry.owner()) line.details.emplace_back("owner", *owner);
  if (plan.request.note) line.details.emplace_back("note", *plan.request.note);
  if (plan.force) line.details.emplace_back("forced", true);
  context.step.add(line);
}

// Neither may keep the eviction from going on.
Task<> tell_history_and_log(AdminContext& context, const StopPlan& plan, const Member& member) {
  const Entry& entry = member.entry;
  if (!entry.at_rest())
    log(context, plan.request.kind == StopKind::evict ? "evicting" : "releasing", plan, entry);
  if (!member.holds || !is_worth_keeping(entry, plan.request)) co_return Done{};
  const Eviction eviction{entry.token(), entry.info.id, entry.info.host, plan.request, plan.force};
  const Task<> keeping = keep_eviction(context.zk, context.plan.layout, plan.name, eviction);
  co_await context.zk.until([&] { return keeping.done(); });
  if (const auto& problem = keeping.outcome())
    context.step.say(plan.request.note ? Level::warning : Level::detail, problem->message);
  co_return Done{};
}

// False if the ticket stays: it has lost its keeper, or that time has come.
Task<bool> await_departure(AdminContext& context, const Entry& entry, Time limit = never) {
  const Time slow = context.step.now() + std::chrono::seconds(3);
  const auto gone = follow_ticket(context.zk, entry, [](const Entry&) { return false; });
  const auto over = [&] { return gone.done() || context.step.wait_until(limit); };
  co_await context.zk.until([&] {
    return over() ||
           (context.session.connected() && !context.session.awaits_reply() && context.step.wait_until(slow));
  });
  if (const auto& timeout = entry.info.session_timeout; !over()) {
    context.step.say(Level::warning,
                     "{} has not answered yet: its command may be slow to end; if its host has died, the "
                     "wait lasts for its session timeout{}",
                     describe(entry), timeout ? ", " + format_duration(*timeout) : "");
  }
  co_await context.zk.until(over);
  if (!gone.done()) co_return false;
  const std::optional<Entry> left = co_await gone;
  co_return !left;
}

// Until it is time for another look, which deletes the hold if its steps have gone or expired.
Task<> await_steps(AdminContext& context, const Entry& hold) {
  const Time asked = context.step.now();
  for (const Entry& step : hold.steps)
    co_await await_departure(context, step,
                             asked + (step.info.durable ? step.info.durable->persist : forever));
  co_return Done{};
}

// Those that are in touch are to stop first.
std::optional<Outcome> step_is_lost(const AdminContext& context, const StopPlan& plan, const Entry& hold) {
  if (!std::ranges::all_of(hold.steps, &Entry::out_of_touch)) return std::nullopt;
  return cannot(
      Ending::misuse, action(plan),
      "its step {} may still be running, so the hold stays until {}; once you know that it is not, run: {}",
      describe(hold.steps.front()), describe_end(removable_from(hold)),
      ending_line(context.plan.session, plan.name, hold));
}

Task<std::optional<Stopped>> stop_until_gone(AdminContext& context, StopPlan plan,
                                             std::optional<Member> known) {
  const std::string done_before = context.done_so_far;
  bool told = false;
  for (std::optional<Stopped> seen;; known.reset()) {
    if (!known) known = co_await find_ticket(context, plan, seen);
    context.done_so_far = done_before;
    if (!known) co_return seen;
    const Entry& entry = known->entry;
    seen = {entry};
    // From here on the token is fixed, so that another try cannot hit the successor.
    plan.token = entry.token();
    if (const auto outcome = cannot_stop(context, plan, entry)) co_return *outcome;
    context.pending =
        fmt::format("cannot {}: {} has been asked to stop, but has not", action(plan), describe(entry));
    context.done_so_far =
        done_before + (done_before.empty() ? "" : ", and ") + "the request may still take effect";
    const bool asked = co_await delete_or_ask(context, plan, *known, *seen);
    // Even if the reply was lost: the ticket may be gone by the next look.
    if (!std::exchange(told, true)) co_await tell_history_and_log(context, plan, *known);
    if (!asked) continue;
    if (!seen->deleted && !entry.steps.empty()) {
      co_await await_steps(context, entry);
      continue;
    }
    bool over = seen->deleted || !plan.awaits || plan.in_hook_of_term == plan.token;
    if (!over) over = co_await await_departure(context, entry);
    if (!over) continue;
    context.done_so_far = done_before;
    co_return seen;
  }
}

}  // namespace

std::optional<Outcome> cannot_stop(const AdminContext& context, const StopPlan& plan, const Entry& entry) {
  if (plan.request.kind == StopKind::release && !entry.info.detached) {
    return cannot(Ending::misuse, action(plan),
                  "that token is not from zklock acquire, but belongs to {}; zklock evict stops it",
                  describe(entry));
  }
  if (plan.force) return std::nullopt;
  if (entry.ticket.foreign() || !(entry.info.writable || entry.info.stop)) {
    return cannot(Ending::misuse, action(plan),
                  "this zklock has no way to ask {} to stop; stop it yourself, or see --force",
                  describe(entry));
  }
  if (!entry.out_of_touch) return std::nullopt;
  if (entry.left()) return entry.info.stop ? step_is_lost(context, plan, entry) : std::nullopt;
  return cannot(Ending::misuse, action(plan),
                "{} {}, and its command may still be running; once you know that it is not, run: {}",
                describe(entry),
                entry.info.stop ? "has been asked to stop, which stands for when it is back"
                                : "cannot be asked to stop",
                ending_line(context.plan.session, plan.name, entry));
}

Task<std::optional<Entry>> follow_ticket(Client& zk, Entry entry, bool (*wanted)(const Entry&)) {
  for (;;) {
    const bool alone = co_await misses_keeper(zk, entry, true);
    const Reply reply = co_await zk.get(entry.path, true);
    if (reply.code == Code::no_node) co_return std::optional<Entry>();
    if (reply.code != Code::ok)
      co_return refusal("watch the ticket of " + describe(entry), entry.path, reply);
    Entry now(std::string(parent_of(entry.path)), entry.ticket, reply);
    now.out_of_touch = alone;
    if (alone || wanted(now)) co_return std::optional(now);
    co_await zk.until([&] {
      return !zk.watching(entry.path) || (entry.info.durable && !zk.watching(entry.info.durable->companion));
    });
  }
}

Task<std::optional<Stopped>> stop_ticket(AdminContext& context, StopPlan plan, std::optional<Member> known) {
  const auto stopped = co_await stop_until_gone(context, plan, known);
  // Any other has a keeper, which tells of its end.
  if (stopped && stopped->entry.left())
    log(context, plan.request.kind == StopKind::evict ? "evicted" : "released", plan, stopped->entry);
  co_return stopped;
}

Task<> report_failed_demotion(AdminContext& context, std::string name) {
  const Home home = co_await find_home(context.zk, context.plan.layout, name);
  const Layout layout{home.chroot, home.root};
  const Reply stored = co_await context.zk.get(layout.term(home.name));
  const auto term = read_term(stored.text);
  if (!term || !term->failed) co_return Done{};
  co_return cannot(Ending::system_error, "free " + quote(name), "{}",
                   explain_bar(context.plan.session, name, *term));
}

Task<> evict(AdminContext& context, StopPlan plan) {
  const auto stopped = co_await stop_ticket(context, plan);
  if (!stopped)
    co_return cannot(Ending::lost, action(plan), "token {} does not hold it; nothing was done", *plan.token);
  if (stopped->entry.info.machine) co_await report_failed_demotion(context, plan.name);
  co_return Done{};
}

}  // namespace zklock::core
