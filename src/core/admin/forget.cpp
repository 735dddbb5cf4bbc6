// zklock forget -n. After a write that has failed, or whose reply was lost, it looks again.
#include "base/text.h"
#include "core/admin/belongings.h"
#include "core/admin/commands.h"
#include "core/records/home.h"
#include "core/records/lock_record.h"
#include "core/runs/recent_runs.h"
#include "core/runs/run_record.h"

namespace zklock::core {
namespace {

constexpr std::size_t most_races = 5;

// It rises with each write to any of the records.
std::int64_t last_write(const Belongings& found) {
  return std::max({found.record.stat.modified_by, found.order.stat.modified_by, found.term.stat.modified_by});
}

// It waits for nothing, and ends the command if nothing may be dropped.
Task<Multi> what_to_drop(const Layout& layout, std::string action, const Belongings& found,
                         std::optional<std::string> key) {
  const std::string& name = found.view.name;
  const std::string path = layout.run_record(name);
  const Task<RunRecord> opened = open_runs(action, path, found.record);
  RunRecord record;
  // A damaged record can be dropped, but only whole.
  if (!opened.outcome() || key) record = co_await opened;
  if (found.view.is_going(record.last_run)) {
    co_return cannot(Ending::busy, action, "a recorded run is going, by {}; wait for it, or evict it",
                     describe(found.view.find(record.last_run->token)->entry));
  }
  if (!key) co_return co_await drop_all(layout, action, found);
  if (!remove_key(record, *key)) co_return Multi{};
  co_return Multi{{Set{path, write_runs(record, found.record.text), found.record.stat.version}}};
}

}  // namespace

Task<> forget(AdminContext& context, std::string name, std::optional<std::string> key) {
  const Layout& layout = context.plan.layout;
  const std::string action = "forget " + (key ? "the key " + quote(*key) + " of " : "") + quote(name);
  const std::string path = layout.run_record(name);
  std::set<std::int64_t> writes_seen;
  for (bool tried = false;; tried = true) {
    const auto read_state = context.zk.get(layout.state());
    const Belongings found = co_await read_belongings(context, action, name);
    const Reply state = co_await read_state.or_fail(action);
    writes_seen.insert(last_write(found));
    Multi transaction = co_await what_to_drop(layout, action, found, key);
    if (transaction.steps.empty() && !tried) {
      const Home home = co_await find_home(context.zk, layout, name);
      if (const auto outcome = kept_elsewhere(action, layout, name, home)) co_return *outcome;
    }
    if (transaction.steps.empty() && tried) break;
    if (transaction.steps.empty())
      co_return Outcome{Ending::done, "nothing is stored, so there is no need to " + action};
    if (writes_seen.size() > most_races) {
      co_return cannot(Ending::busy, action,
                       "its callers write its records faster than they can be dropped; pause them, as with "
                       "zklock acquire");
    }
    if (state.code == Code::ok) transaction.steps.emplace_back(unless_overtaken(layout, state));
    context.done_so_far = "it may have been done all the same";
    const Reply reply = co_await context.zk.commit(transaction);
    if (reply.code != Code::unanswered) context.done_so_far.clear();
    if (is_refusal(reply)) co_return refusal(action, path, reply);
    if (reply.code == Code::ok) break;
  }
  Log log{.event = "forgotten", .name = name};
  if (key) log.details.emplace_back("key", *key);
  context.step.add(log);
  co_return Done{};
}

}  // namespace zklock::core
