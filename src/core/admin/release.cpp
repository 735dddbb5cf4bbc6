// zklock release. It stops a holder that acquire left, as evict would, and then tells from the receipt
// whether the hold had lasted until now.
#include <fmt/format.h>

#include "base/text.h"
#include "core/admin/commands.h"
#include "core/lock/receipt.h"

namespace zklock::core {

Task<> release(AdminContext& context, StopPlan plan) {
  const Layout& layout = context.plan.layout;
  const Token token = *plan.token;
  const std::optional<Entry> stopped = co_await stop_ticket(context, plan);
  const bool held = stopped && !(stopped->info.stop && stopped->info.stop->kind == StopKind::evict);
  if (!held) {
    // The verdict comes from a read: if the reply to the removal is lost, the receipt is gone with it.
    const Reply receipt = co_await context.zk.get(layout.receipt(plan.name, token));
    if (is_refusal(receipt))
      co_return refusal("release lock " + quote(plan.name), layout.receipt(plan.name, token), receipt);
    if (receipt.code == Code::no_node && stopped) co_return Done{};
    if (receipt.code == Code::no_node) {
      co_return Outcome{Ending::done,
                        fmt::format("token {} does not hold {}; nothing was done", token, quote(plan.name))};
    }
  }
  co_await remove_receipt(context.zk, layout, plan.name, token);
  if (held) co_return Done{};
  co_return Outcome{
      Ending::lost,
      fmt::format(
          "cannot release lock {}: token {} had lost it already, so others may have held it meanwhile",
          quote(plan.name), token)};
}

}  // namespace zklock::core
