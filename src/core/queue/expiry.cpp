#include "core/queue/expiry.h"

namespace zklock::core {

ServerTime removable_from(const Entry& entry) {
  // A ticket at rest has no keeper to carry out an eviction that is stored in it.
  if (entry.at_rest()) return entry.info.stop ? ServerTime::min() : *entry.expires();
  if (!entry.out_of_touch) return ServerTime::max();
  return entry.marked() ? *entry.expires() : ServerTime::min();
}

Task<bool> misses_keeper(Client& zk, Entry entry, bool watch) {
  if (!entry.info.durable || entry.at_rest()) co_return false;
  if (entry.overwritten()) co_return true;
  const std::string& companion = entry.info.durable->companion;
  if (zk.watching(companion)) co_return false;
  const Reply reply = co_await zk.get(companion, watch);
  co_return reply.code == Code::no_node;
}

Task<std::optional<ServerTime>> try_clock(Client& zk, const Layout& layout) {
  const auto touched = zk.touch(layout.companions());
  const Reply reply = co_await zk.get(layout.companions());
  const Reply written = co_await touched;
  const bool told = written.code == Code::ok && reply.code == Code::ok;
  co_return told ? std::optional(reply.stat.modified) : std::nullopt;
}

Task<ServerTime> read_clock(Client& zk, const Layout& layout) {
  const auto time = co_await try_clock(zk, layout);
  if (time) co_return *time;
  const std::string action = "read ZooKeeper's clock";
  const Client::Directory node{layout.companions(), NodeKind::persistent};
  const Multi touch{{Set{node.path}}};
  const Reply written = co_await zk.create(touch, node, action);
  if (written.code != Code::ok) co_return refusal(action, node.path, written);
  const Reply reply = co_await zk.get(node.path).or_fail(action);
  co_return reply.stat.modified;
}

void delete_durable_slot(Multi& transaction, const std::string& path, const std::string& ticket_node) {
  transaction.steps.emplace_back(Delete{path + '/' + ticket_node});
  transaction.steps.emplace_back(Delete{path});
}

Task<bool> remove_ticket(Client& zk, Entry entry, std::optional<std::string> receipt) {
  // The receipt may have been pruned, and the slot deleted by hand. Neither must keep the ticket from going.
  std::vector<Multi> tries{{{Delete{entry.path, entry.stat.version}}}};
  if (const auto& slot = entry.info.durable->slot)
    delete_durable_slot(tries.emplace_back(Multi(tries.back())), *slot, entry.ticket.node);
  if (receipt)
    tries.emplace_back(Multi(tries.back()))
        .steps.emplace_back(Delete{entry.info.durable->receipt.value_or(*receipt)});
  Reply reply{.code = Code::no_node};
  for (; !tries.empty() && reply.code == Code::no_node; tries.pop_back())
    reply = co_await zk.commit(tries.back()).or_fail("delete the ticket of " + describe(entry), entry.path);
  co_return reply.code == Code::ok;
}

}  // namespace zklock::core
