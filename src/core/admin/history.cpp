// zklock history
#include "base/text.h"
#include "core/admin/commands.h"
#include "core/records/evictions.h"
#include "core/runs/past_runs.h"

namespace zklock::core {

Task<> history(AdminContext& context, std::string name, TimeZone zone, LockHistory& found) {
  const std::string action = "read the history of " + quote(name);
  const auto evictions = read_evictions(context.zk, context.plan.layout, name);
  const LockView view = co_await context.view(name, scope::past());
  if (view.record_problem) co_return cannot(Ending::misconfigured, action, "{}", *view.record_problem);
  const std::string path = context.plan.layout.run_record(name);
  const Reply listing = co_await context.zk.list(path).or_fail(action);
  const NumberedRuns nodes = co_await read_history_nodes(context.zk, action, path, listing.children);

  const std::vector<Run> runs = past_runs(view.runs, nodes);
  for (const Run& run : runs)
    found.runs.push_back({run, found.runs.empty() ? view.crashed() : run.result == RunResult::running});
  found.missed = missed_periods(runs, zone);
  found.terms = view.terms;
  if (view.term) found.terms.front().state = view.term_state();
  found.evictions = co_await evictions;
  context.step.add(Publish{});
  co_return Done{};
}

}  // namespace zklock::core
