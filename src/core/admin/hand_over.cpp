// zklock evict --to. It marks the ticket of the heir as chosen, which makes every candidate ahead give way to
// it. Then it evicts the leader, and waits for the heir to be ready.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "core/admin/commands.h"

namespace zklock::core {
namespace {

struct Handover {
  AdminContext& context;
  StopPlan plan;
  std::string id;
  std::optional<Token> heir;  // once it may have been chosen

  std::string action() const { return fmt::format("hand {} to {}", quote(plan.name), quote(id)); }
  Outcome not_taken() const {
    return cannot(Ending::lost, action(),
                  "it has left, failed, or been passed over for a later choice; see zklock status");
  }
};

// The latest with that id, since an earlier one may be left from before a restart.
const Entry* find_heir(const Handover& handover, const LockView& view) {
  const Entry* heir = nullptr;
  for (const Member& member : view.members) {
    if (handover.heir ? member.entry.token() == *handover.heir : has_id(member.entry, handover.id))
      heir = &member.entry;
  }
  return heir;
}

std::string why_absent(const LockView& view, const std::string& id) {
  const auto aside = std::ranges::find_if(view.aside, [&](const Entry& each) { return has_id(each, id); });
  if (aside == view.aside.end()) return "no candidate with that id is standing; see zklock status";
  return fmt::format("it is not standing ({})", printable(aside->info.reason.value_or("")));
}

std::optional<Outcome> obstacle(const Handover& handover, const LockView& view, const Entry& heir) {
  if (heir.info.stop || heir.out_of_touch || heir.at_rest() || heir.in_phase(Phase::stopping))
    return cannot(Ending::lost, handover.action(), "it is stopping, or out of touch; see zklock status");
  for (const Member& member : view.members) {
    const Entry& entry = member.entry;
    const bool leaves = &member == view.members.data() && &entry != &heir;
    if (!leaves && !entry.info.candidate) {
      return cannot(
          Ending::misuse, handover.action(),
          "{} is in line, and cannot give way, as it is no candidate that writes to its ticket; stop it",
          describe(entry));
    }
    if (&entry == &heir) break;
    if (auto outcome = leaves ? cannot_stop(handover.context, handover.plan, entry) : std::nullopt)
      return outcome;
  }
  return std::nullopt;
}

// It fails if the leader has gone, as the next may have looked already; or if another is chosen meanwhile.
Multi choice(const LockView& view, const Entry& heir) {
  Multi transaction{{Check{view.members.front().entry.path}}};
  for (const Member& member : std::span(view.members).subspan(1)) {
    const Entry& entry = member.entry;
    if (!entry.info.candidate) continue;
    TicketInfo info = entry.info;
    info.candidate->chosen = &entry == &heir;
    if (info.candidate->chosen || entry.chosen()) {
      transaction.steps.emplace_back(entry.rewrite(info));
    } else {
      transaction.steps.emplace_back(Check{entry.path, entry.stat.version});
    }
  }
  return transaction;
}

// Returns the heir's ticket, and sets the token to evict. If the reply is lost, it chooses again.
Task<Entry> choose(Handover& handover) {
  AdminContext& context = handover.context;
  for (const ViewScope scope = scope::candidates();;) {
    const LockView view = co_await context.view(handover.plan.name, scope);
    const Entry* heir = find_heir(handover, view);
    if (heir == nullptr) context.done_so_far.clear();
    if (heir == nullptr && handover.heir) co_return handover.not_taken();
    if (heir == nullptr)
      co_return cannot(Ending::lost, handover.action(), "{}", why_absent(view, handover.id));
    if (const auto outcome = obstacle(handover, view, *heir)) co_return *outcome;
    const Entry& leader = view.members.front().entry;
    if (&leader == heir) co_return *heir;
    handover.heir = heir->token();
    context.pending = cannot(Ending::busy, handover.action(), "it is not known to be chosen").message;
    context.done_so_far = "its choice may stand";
    const Reply reply =
        co_await context.zk.commit(choice(view, *heir)).or_fail(handover.action(), heir->path);
    if (reply.code != Code::ok) continue;
    context.done_so_far = "its choice stands";
    handover.plan.token = leader.token();
    co_return *heir;
  }
}

bool is_past_on_elect(const Entry& heir) {
  return heir.in_phase(Phase::ready) || heir.in_phase(Phase::stopping);
}
bool is_decided(const Entry& heir) { return is_past_on_elect(heir) || !heir.chosen(); }

}  // namespace

Task<> hand_over(AdminContext& context, StopPlan plan, std::string id) {
  Handover handover{context, plan, id};
  const Entry heir = co_await choose(handover);
  if (handover.plan.token) co_await stop_ticket(context, handover.plan);
  if (plan.in_on_follow_of == id ||
      (plan.in_hook_of_term && plan.in_hook_of_term == handover.plan.token.value_or(heir.token()))) {
    context.done_so_far.clear();
    co_await report_failed_demotion(context, plan.name);
    co_return Done{};
  }
  context.pending = cannot(Ending::busy, handover.action(), "it is to lead, but is not ready").message;
  // One that was at the front already has not been chosen.
  const std::optional<Entry> now =
      co_await follow_ticket(context.zk, heir, handover.plan.token ? is_decided : is_past_on_elect);
  context.done_so_far.clear();
  if (!now || !now->ready()) {
    co_await report_failed_demotion(context, plan.name);
    co_return handover.not_taken();
  }
  context.step.say(Level::detail, "{} leads {}", describe(*now), quote(plan.name));
  co_return Done{};
}

}  // namespace zklock::core
