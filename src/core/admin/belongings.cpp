#include "core/admin/belongings.h"

#include "core/queue/expiry.h"
#include "core/records/home.h"
#include "core/records/lock_record.h"
#include "core/runs/run_record.h"

namespace zklock::core {
namespace {

void drop_traces(const Layout& layout, const Belongings& found, Multi& transaction) {
  const LockView& view = found.view;
  for (const auto& [node, receipt] : found.receipts) {
    const auto token = parse_number(node.substr(0, node.find('.')), 0, INT64_MAX);
    // That of a hold which goes on is how release would tell of its loss.
    if (token && view.find(*token) == nullptr && receipt.code != Code::no_node)
      transaction.steps.emplace_back(Delete{layout.receipts(view.name) + '/' += node});
  }
  for (const auto& [node, slot] : found.slots) {
    const std::string ticket = read_slot(slot.text);
    const auto has_it = [&](const Member& each) { return each.entry.ticket.node == ticket; };
    if (slot.stat.children == 1 && std::ranges::none_of(view.members, has_it))
      delete_durable_slot(transaction, layout.slots(view.name) + '/' += node, ticket);
  }
  for (const auto& [node, eviction] : found.evictions) {
    if (eviction.code == Code::ok)
      transaction.steps.emplace_back(Delete{layout.evictions(view.name) + '/' += node});
  }
}

}  // namespace

Task<Belongings> read_belongings(AdminContext& context, std::string action, std::string name) {
  Client& zk = context.zk;
  const Layout& layout = context.plan.layout;
  const auto record = zk.get(layout.run_record(name));
  const auto history = zk.list(layout.run_record(name));
  const auto order = zk.get(layout.order(name));
  const auto term = zk.get(layout.term(name));
  const auto listed_receipts = zk.list(layout.receipts(name));
  const auto listed_slots = zk.list(layout.slots(name));
  const auto listed_evictions = zk.list(layout.evictions(name));
  Belongings found;
  found.home = co_await zk.get(layout.home(name));
  found.record = co_await record.or_fail(action);
  found.history = co_await history;
  found.order = co_await order.or_fail(action);
  found.term = co_await term.or_fail(action);
  const Reply receipt_nodes = co_await listed_receipts.or_fail(action);
  const Reply slot_nodes = co_await listed_slots;
  const Reply eviction_nodes = co_await listed_evictions;
  const auto receipts = zk.get_all(layout.receipts(name), receipt_nodes.children);
  const auto slots = zk.get_all(layout.slots(name), slot_nodes.children);
  const auto evictions = zk.get_all(layout.evictions(name), eviction_nodes.children);
  found.view = co_await context.view(name, scope::candidates());
  found.receipts = co_await receipts;
  found.slots = co_await slots;
  found.evictions = co_await evictions;
  co_return found;
}

Task<Multi> drop_all(const Layout& layout, std::string action, const Belongings& found) {
  const std::string& name = found.view.name;
  if (is_newer(found.record.text)) co_return unreadable(action, layout.run_record(name), found.record.text);
  if (is_newer(found.order.text)) co_return unreadable(action, layout.order(name), found.order.text);
  if (is_newer(found.term.text)) co_return unreadable(action, layout.term(name), found.term.text);
  Multi transaction;
  if (found.record.code == Code::ok)
    delete_runs(transaction, layout.run_record(name), found.record.stat.version, found.history.children);
  if (found.order.code == Code::ok)
    transaction.steps.emplace_back(Delete{layout.order(name), found.order.stat.version});
  // That of a term which goes on is how its successor would know to fence it.
  const auto term = read_term(found.term.text);
  if (found.term.code == Code::ok && !(term && found.view.is_in_use(term->token)))
    transaction.steps.emplace_back(Delete{layout.term(name), found.term.stat.version});
  drop_traces(layout, found, transaction);
  // Not while a caller may yet write a record.
  const bool in_use = std::ranges::any_of(found.view.members,
                                          [](const Member& each) { return !each.entry.ticket.home.empty(); });
  const bool is_ours =
      is_own_home(layout, name, found.home) || (!read_home(found.home.text) && !is_newer(found.home.text));
  if (found.home.code == Code::ok && is_ours && !in_use)
    transaction.steps.emplace_back(Delete{layout.home(name)});
  co_return transaction;
}

}  // namespace zklock::core
