// zklock forget. Its write names the version of each record, so it fails if a run or a term has started since
// that was read. After that, or a lost reply, it looks again.
#include "base/text.h"
#include "core/admin/commands.h"
#include "core/records/home.h"
#include "core/records/lock_record.h"
#include "core/runs/recent_runs.h"
#include "core/runs/run_record.h"

namespace zklock::core {
namespace {

constexpr std::size_t most_races = 5;

// What is stored about one lock. The tickets are read last, so none is missing that the rest belongs to.
struct Belongings {
  Reply state;
  Reply record;
  Reply history;
  Reply order;
  Reply term;
  Reply receipts;
  Reply home;
  LockView view;
};

Task<Belongings> read_belongings(AdminContext& context, std::string action, std::string name) {
  Client& zk = context.zk;
  const Layout& layout = context.plan.layout;
  const auto state = zk.get(layout.state());
  const auto record = zk.get(layout.run_record(name));
  const auto history = zk.list(layout.run_record(name));
  const auto order = zk.get(layout.order(name));
  const auto term = zk.get(layout.term(name));
  const auto receipts = zk.list(layout.receipts(name));
  Belongings found;
  found.home = co_await zk.get(layout.home(name));
  found.record = co_await record.or_fail(action);
  found.history = co_await history;
  found.order = co_await order.or_fail(action);
  found.term = co_await term.or_fail(action);
  found.receipts = co_await receipts.or_fail(action);
  found.state = co_await state.or_fail(action);
  found.view = co_await context.view(name, scope::queue());
  co_return found;
}

Multi drop_all(const Layout& layout, const Belongings& found) {
  const std::string& name = found.view.name;
  Multi transaction;
  if (found.record.code == Code::ok)
    delete_runs(transaction, layout.run_record(name), found.record.stat.version, found.history.children);
  if (found.order.code == Code::ok)
    transaction.steps.emplace_back(Delete{layout.order(name), found.order.stat.version});
  // That of a term which goes on is how its successor would know to fence it.
  const auto term = read_term(found.term.text);
  if (found.term.code == Code::ok && !(term && found.view.is_in_use(term->token)))
    transaction.steps.emplace_back(Delete{layout.term(name), found.term.stat.version});
  for (const auto& node : found.receipts.children) {
    const auto token = parse_number(node.substr(0, node.find('.')), 0, INT64_MAX);
    // That of a hold which goes on is how release would tell of its loss.
    if (token && found.view.find(*token) == nullptr)
      transaction.steps.emplace_back(Delete{layout.receipts(name) + '/' += node});
  }
  // Not while a caller may yet write a record.
  const bool in_use = std::ranges::any_of(found.view.members,
                                          [](const Member& each) { return !each.entry.ticket.home.empty(); });
  const bool is_ours =
      is_own_home(layout, name, found.home) || (!read_home(found.home.text) && !is_newer(found.home.text));
  if (found.home.code == Code::ok && is_ours && !in_use)
    transaction.steps.emplace_back(Delete{layout.home(name)});
  return transaction;
}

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
  if (!opened.outcome() || key || is_newer(found.record.text)) record = co_await opened;
  if (!key && is_newer(found.order.text)) co_return unreadable(action, layout.order(name), found.order.text);
  if (!key && is_newer(found.term.text)) co_return unreadable(action, layout.term(name), found.term.text);
  if (found.view.is_going(record.last_run)) {
    co_return cannot(Ending::busy, action, "a recorded run is going, by {}; wait for it, or evict it",
                     describe(found.view.find(record.last_run->token)->entry));
  }
  if (!key) co_return drop_all(layout, found);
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
    const Belongings found = co_await read_belongings(context, action, name);
    writes_seen.insert(last_write(found));
    Multi transaction = co_await what_to_drop(layout, action, found, key);
    if (transaction.steps.empty() && !tried) {
      const Home home = co_await find_home(context.zk, layout, name);
      if (const auto outcome = kept_elsewhere(action, layout, name, home)) co_return *outcome;
    }
    if (transaction.steps.empty()) {
      co_return Outcome{Ending::done, tried ? "" : "nothing is stored, so there is no need to " + action};
    }
    if (writes_seen.size() > most_races) {
      co_return cannot(Ending::busy, action,
                       "its callers write its records faster than they can be dropped; pause them, as with "
                       "zklock acquire");
    }
    if (found.state.code == Code::ok) transaction.steps.emplace_back(unless_overtaken(layout, found.state));
    context.done_so_far = "it may have been done all the same";
    const Reply reply = co_await context.zk.commit(transaction);
    if (reply.code != Code::unanswered) context.done_so_far.clear();
    if (is_refusal(reply)) co_return refusal(action, path, reply);
    if (reply.code == Code::ok) co_return Done{};
  }
}

}  // namespace zklock::core
