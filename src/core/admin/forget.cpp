// zklock forget. Its write names the version of each record, so it fails if a run or a term has started since
// that was read. After that, or a lost reply, it looks again.
#include <fmt/format.h>

#include "base/text.h"
#include "core/admin/commands.h"
#include "core/lock/home.h"
#include "core/lock/lock_record.h"
#include "core/lock/recent_runs.h"
#include "core/lock/run_record.h"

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
  Belongings found;
  const auto state = zk.get(layout.state());
  const auto record = zk.get(layout.run_record(name));
  const auto history = zk.list(layout.run_record(name));
  const auto order = zk.get(layout.order(name));
  const auto term = zk.get(layout.term(name));
  const auto receipts = zk.list(layout.receipts(name));
  const auto home = zk.get(layout.home(name));
  found.state = co_await state;
  found.record = co_await record;
  found.history = co_await history;
  found.order = co_await order;
  found.term = co_await term;
  found.receipts = co_await receipts;
  found.home = co_await home;
  if (is_refusal(found.record)) co_return refusal(action, layout.run_record(name), found.record);
  if (is_refusal(found.order)) co_return refusal(action, layout.order(name), found.order);
  if (is_refusal(found.term)) co_return refusal(action, layout.term(name), found.term);
  if (is_refusal(found.receipts)) co_return refusal(action, layout.receipts(name), found.receipts);
  if (is_refusal(found.state)) co_return refusal(action, layout.state(), found.state);
  const ViewScope scope;
  found.view = co_await view_lock(zk, layout, name, scope);
  if (found.view.refused) co_return *found.view.refused;
  co_return found;
}

std::optional<Outcome> newer_record(const Layout& layout, const std::string& action,
                                    const Belongings& found) {
  if (is_newer(found.order.text)) return unreadable(action, layout.order(found.view.name), found.order.text);
  if (is_newer(found.term.text)) return unreadable(action, layout.term(found.view.name), found.term.text);
  return std::nullopt;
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

Multi drop_key(const std::string& path, const Reply& stored, RunRecord record, const std::string& key) {
  if (!remove_key(record, key)) return {};
  return {{Set{path, write_runs(record, stored.text), stored.stat.version}}};
}

// Or why nothing may be.
std::variant<Multi, Outcome> what_to_drop(const Layout& layout, const std::string& action,
                                          const Belongings& found, const std::optional<std::string>& key) {
  const std::string path = layout.run_record(found.view.name);
  const auto opened = open_runs(action, path, found.record);
  const auto* record = std::get_if<RunRecord>(&opened);
  // A damaged record can be dropped, but only whole.
  if (record == nullptr && (key || is_newer(found.record.text))) return std::get<Outcome>(opened);
  if (const auto outcome = key ? std::nullopt : newer_record(layout, action, found)) return *outcome;
  if (record != nullptr && found.view.is_going(record->last_run)) {
    return Outcome{Ending::busy,
                   fmt::format("cannot {}: a recorded run is going, by {}; wait for it, or evict it", action,
                               describe(found.view.find(record->last_run->token)->entry))};
  }
  return key ? drop_key(path, found.record, *record, *key) : drop_all(layout, found);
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
    auto dropping = what_to_drop(layout, action, found, key);
    if (const auto* outcome = std::get_if<Outcome>(&dropping)) co_return *outcome;
    Multi& transaction = std::get<Multi>(dropping);
    if (transaction.steps.empty() && !tried) {
      const Home home = co_await find_home(context.zk, layout, name);
      if (const auto outcome = kept_elsewhere(action, layout, name, home)) co_return *outcome;
    }
    if (transaction.steps.empty()) {
      co_return Outcome{Ending::done, tried ? "" : "nothing is stored, so there is no need to " + action};
    }
    if (writes_seen.size() > most_races) {
      co_return Outcome{Ending::busy,
                        fmt::format("cannot {}: its callers write its records faster than they can be "
                                    "dropped; pause them, as with zklock acquire",
                                    action)};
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
