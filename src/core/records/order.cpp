#include "core/records/order.h"

#include "core/records/lock_record.h"

namespace zklock::core {

// A holder writes before its ticket goes, so the watch tells of that before our turn comes. If the reply to
// our own write is lost, the next read finds our number.
Task<> keep_order(Client& zk, const Plan& plan, InTurn holder) {
  const std::string action = plan.taking();
  const std::string path = plan.layout.order(plan.name());
  const std::int64_t own = *plan.info.order;
  for (bool kept = false; !kept;) {
    const auto watched = zk.watch(path);
    const Reply stored = co_await zk.get(path).or_fail(action);
    const Result<std::int64_t> highest = stored.code == Code::ok ? read_order(stored.text) : std::int64_t{-1};
    if (!highest) co_return unreadable(action, path, stored.text);
    if (*highest > own && !plan.schedule.force) {
      co_return cannot(Ending::superseded, action,
                       "--order {} has held it, and {} is lower; to go back on purpose, add --force",
                       *highest, own);
    }
    co_await zk.until([&] { return !zk.watching(path) || holder() != nullptr; });
    if (!zk.watching(path)) continue;
    if (*highest >= own) break;
    const Multi nothing_else;
    kept = co_await write_as_holder(zk, action, holder()->path, path, stored, write_order(own, stored.text),
                                    nothing_else);
  }
  co_return Done{};
}

}  // namespace zklock::core
