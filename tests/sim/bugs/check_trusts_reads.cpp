// check believes a server that may be cut off from its ensemble.
#include "core/admin/commands.h"

namespace zklock::core {

Task<> check(AdminContext& context, std::vector<Holding> holdings) {
  const ViewScope holders_only{.waiters = false};
  const LockView view = co_await view_lock(context.zk, context.plan.layout, holdings[0].name, holders_only);
  if (view.find(holdings[0].token) == nullptr) co_return Outcome{Ending::lost};
  co_return Done{};
}

}  // namespace zklock::core
