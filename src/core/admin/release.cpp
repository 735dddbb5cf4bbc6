// zklock release. It stops a holder that acquire left, as evict would, and then tells from the receipt
// whether the hold had lasted until now.
#include <fmt/format.h>

#include "base/text.h"
#include "core/admin/commands.h"
#include "core/hold/receipt.h"

namespace zklock::core {

namespace {

// If not, the receipt tells.
bool surely_lasted(const Stopped& stopped) {
  const auto& request = stopped.entry.info.stop;
  return stopped.entry.info.durable ? stopped.deleted : !request || request->kind != StopKind::evict;
}

// Its waiters are asked first, or one would take the lock as the hold ends. They are awaited last, as one
// whose host has died takes long. Returns the hold, if it had one.
Task<std::optional<Stopped>> stop_all_of_owner(AdminContext& context, StopPlan plan, bool& waited) {
  const auto scope = scope::to_stop(plan.owner, true, true);
  LockView view = co_await context.view(plan.name, scope);
  std::optional<Stopped> hold;
  std::vector<Token> cancelled;
  plan.awaits = false;
  std::ranges::reverse(view.members);
  for (const Member& member : view.members) {
    if (member.entry.owner() != plan.owner) continue;
    const auto stopped = co_await stop_ticket(context, plan, member);
    if (stopped->entry.marked()) {
      hold = stopped;
    } else {
      cancelled.push_back(stopped->entry.token());
      context.done_so_far = "its place is cancelled";
    }
  }
  waited = !cancelled.empty();
  if (waited && hold) context.done_so_far += ", its hold is released";
  plan.awaits = true;
  for (const Token token : cancelled) {
    plan.token = token;
    co_await stop_ticket(context, plan);
  }
  co_return hold;
}

}  // namespace

Task<> release(AdminContext& context, StopPlan plan) {
  const Layout& layout = context.plan.layout;
  const auto find = [&] { return find_receipts(context.zk, layout, plan.name, plan.token, plan.owner); };
  // Listed ahead of the tickets, so that none is of a hold which the owner begins meanwhile.
  std::optional<Task<std::set<std::string>>> earlier;
  if (plan.owner) earlier.emplace(find());
  bool waited = false;
  const auto stopping = plan.owner ? stop_all_of_owner(context, plan, waited) : stop_ticket(context, plan);
  const auto stopped = co_await stopping;
  const bool held = stopped && surely_lasted(*stopped);

  // The verdict comes from a read: if the reply to the removal is lost, the receipt is gone with it.
  std::set<std::string> before;
  if (earlier) before = co_await *earlier;
  const std::string own =
      held ? layout.receipt(plan.name, stopped->entry.token(), stopped->entry.owner()) : "";
  before.erase(own);
  // One that was listed ahead may be of a hold that another release has since ended in order.
  std::set<std::string> receipts;
  if (!held || !before.empty()) receipts = co_await find();
  if (earlier) std::erase_if(receipts, [&](const auto& path) { return !before.contains(path); });
  // It has gone with its ticket, if this command has deleted that.
  if (held && !stopped->deleted) co_await remove_receipt(context.zk, plan.name, own);
  if (!receipts.empty()) context.done_so_far = "the hold had been lost, which may not be told again";
  for (const std::string& path : receipts) co_await remove_receipt(context.zk, plan.name, path);
  context.done_so_far.clear();
  if ((stopped || waited) && receipts.empty()) co_return Done{};
  const std::string who = plan.owner ? "owner " + quote(*plan.owner) : fmt::format("token {}", *plan.token);
  if (receipts.empty())
    co_return Outcome{Ending::done,
                      fmt::format("{} does not hold {}; nothing was done", who, quote(plan.name))};
  context.step.add(Log{"lost", {{"reason", who + " had lost it before its release"}}, plan.token, plan.name});
  co_return cannot(Ending::lost, "release lock " + quote(plan.name),
                   "{} had lost it already, so others may have held it meanwhile", who);
}

}  // namespace zklock::core
