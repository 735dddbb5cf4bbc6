// zklock history. The record is read first, and says which of the nodes under it count.
#include <fmt/format.h>

#include "base/text.h"
#include "core/admin/commands.h"

namespace zklock::core {
namespace {

// By their numbers.
Task<std::map<std::int64_t, Run>> read_history_nodes(Client& zk, std::string action, std::string path) {
  const Reply listing = co_await zk.list(path);
  if (is_refusal(listing)) co_return refusal(action, path, listing);
  std::vector<Client::Answer> answers;
  for (const auto& node : listing.children) answers.push_back(zk.get(path + '/' += node));
  std::map<std::int64_t, Run> runs;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const Reply reply = co_await answers[i];
    if (is_refusal(reply)) co_return refusal(action, path + '/' += listing.children[i], reply);
    if (const auto run = read_history_node(reply.text, reply.stat.modified)) runs.emplace(*run->number, *run);
  }
  co_return runs;
}

}  // namespace

Task<> history(AdminContext& context, std::string name, std::vector<PastRun>& runs) {
  const std::string action = "read the history of " + quote(name);
  const ViewScope scope{.waiters = false, .runs = true};
  const LockView view = co_await view_lock(context.zk, context.plan.layout, name, scope);
  if (view.refused) co_return *view.refused;
  if (view.record_problem)
    co_return Outcome{Ending::misconfigured, fmt::format("cannot {}: {}", action, *view.record_problem)};
  const auto stored = co_await read_history_nodes(context.zk, action, context.plan.layout.run_record(name));

  std::set<std::string> calls;
  const auto add = [&](const Run& run, bool crashed) {
    if (std::ssize(runs) < kept_runs && calls.insert(run.call).second) runs.push_back({run, crashed});
  };
  const RunRecord& record = view.runs;
  if (record.last_run) add(*record.last_run, view.crashed());
  // A run that version 0.1.0 stored has no node yet.
  if (record.last_success && !record.last_success->number) add(*record.last_success, false);
  for (auto each = std::reverse_iterator(stored.lower_bound(record.count)); each != stored.rend(); ++each) {
    // A node with the last run's number may have been given to another since.
    if (each->first != record.last_run->number) add(each->second, each->second.result == RunResult::running);
  }
  context.step.add(Publish{});
  co_return Done{};
}

}  // namespace zklock::core
