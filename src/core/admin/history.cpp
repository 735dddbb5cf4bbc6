// zklock history
#include <fmt/format.h>

#include "base/text.h"
#include "core/admin/commands.h"
#include "core/lock/past_runs.h"

namespace zklock::core {

Task<> history(AdminContext& context, std::string name, TimeZone zone, LockHistory& found) {
  const std::string action = "read the history of " + quote(name);
  const ViewScope scope{.waiters = false, .runs = true};
  const LockView view = co_await view_lock(context.zk, context.plan.layout, name, scope);
  if (view.refused) co_return *view.refused;
  if (view.record_problem)
    co_return Outcome{Ending::misconfigured, fmt::format("cannot {}: {}", action, *view.record_problem)};
  const std::string path = context.plan.layout.run_record(name);
  const Reply listing = co_await context.zk.list(path);
  if (is_refusal(listing)) co_return refusal(action, path, listing);
  const NumberedRuns nodes = co_await read_history_nodes(context.zk, action, path, listing.children);

  const std::vector<Run> runs = past_runs(view.runs, nodes);
  for (const Run& run : runs)
    found.runs.push_back({run, found.runs.empty() ? view.crashed() : run.result == RunResult::running});
  found.missed = missed_periods(runs, zone);
  context.step.add(Publish{});
  co_return Done{};
}

}  // namespace zklock::core
