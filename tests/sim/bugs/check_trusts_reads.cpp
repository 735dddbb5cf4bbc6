// check believes a server that may be cut off from its ensemble.
#include "core/admin/commands.h"

namespace zklock::core {

Task<> check(AdminContext& context, std::vector<Claim> claims) {
  const ViewScope holders_only{.waiters = false};
  const LockView view = co_await view_lock(context.zk, context.plan.layout, claims[0].name, holders_only);
  if (view.find(claims[0].token) == nullptr) co_return Outcome{Ending::lost};
  co_return Done{};
}

}  // namespace zklock::core
