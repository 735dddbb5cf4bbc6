#include "core/queue/expiry.h"

#include <algorithm>

namespace zklock::core {

namespace {

// Such a session must not keep the lock for longer than the hold lasts.
bool is_step_with_long_session(const Entry& entry) {
  return entry.in_state(HoldState::step) && entry.info.session_timeout > entry.info.durable->persist / 2;
}

ServerTime own_time(const Entry& entry) {
  // One that is left has no keeper to carry out an eviction that is stored in it.
  if (entry.left()) return entry.info.stop ? ServerTime::min() : *entry.expires();
  if (!entry.out_of_touch && !is_step_with_long_session(entry)) return ServerTime::max();
  return entry.marked() ? *entry.expires() : ServerTime::min();
}

Task<std::vector<Entry>> read_steps(Client& zk, std::string hold, bool watch) {
  const std::string action = "read the steps under a hold";
  const Reply listing = co_await zk.list(hold, watch).or_fail(action);
  const auto replies = co_await zk.get_all(hold, listing.children);
  std::vector<Entry> steps;
  for (const auto& [node, reply] : replies) {
    if (is_refusal(reply)) co_return refusal(action, hold + '/' += node, reply);
    if (reply.code == Code::ok) steps.emplace_back(hold, parse_ticket(node).value_or(Ticket{node}), reply);
  }
  std::ranges::sort(steps, {}, &Entry::token);
  co_return steps;
}

}  // namespace

ServerTime removable_from(const Entry& entry) {
  ServerTime due = own_time(entry);
  for (const Entry& step : entry.steps) due = std::max(due, own_time(step));
  return due;
}

Task<> look_for_keepers(Client& zk, Entry& entry, bool steps, bool watch) {
  if (steps && !entry.ticket.owner.empty()) entry.steps = co_await read_steps(zk, entry.path, watch);
  std::vector<std::pair<Entry*, Task<bool>>> searches;
  for (Entry& step : entry.steps) searches.emplace_back(&step, misses_keeper(zk, step, watch));
  entry.out_of_touch = co_await misses_keeper(zk, entry, watch);
  for (auto& search : searches) {
    search.first->out_of_touch = co_await search.second;
    entry.out_of_touch |= search.first->out_of_touch;
  }
  co_return Done{};
}

bool keepers_changed(const Client& zk, const Entry& entry) {
  const auto has_lost_keeper = [&](const Entry& each) {
    return each.info.durable && !each.left() && !each.out_of_touch &&
           !zk.watching(each.info.durable->companion);
  };
  if (entry.steps.empty()) return has_lost_keeper(entry);
  return !zk.watching(entry.path) || std::ranges::any_of(entry.steps, has_lost_keeper);
}

Task<bool> misses_keeper(Client& zk, Entry entry, bool watch) {
  if (!entry.info.durable || entry.left()) co_return false;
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
  // A hold that was released in time is not lost, whoever deletes it after its steps.
  if (!receipt && entry.info.stop && entry.info.stop->kind == StopKind::release)
    receipt = entry.info.durable->receipt;
  std::vector<Client::Answer> steps;
  for (const Entry& step : entry.steps) {
    const Multi removal{{Delete{step.path, step.stat.version}}};
    steps.push_back(zk.commit(removal));
  }
  // The receipt may have been pruned, and the slot deleted by hand. Neither must keep the ticket from going.
  std::vector<Multi> tries{{{Delete{entry.path, entry.stat.version}}}};
  if (const auto& slot = entry.info.durable->slot)
    delete_durable_slot(tries.emplace_back(Multi(tries.back())), *slot, entry.ticket.node);
  if (receipt)
    tries.emplace_back(Multi(tries.back()))
        .steps.emplace_back(Delete{entry.info.durable->receipt.value_or(*receipt)});
  Reply reply{.code = Code::no_node};
  for (; !tries.empty() && reply.code == Code::no_node; tries.pop_back())
    reply = co_await zk.commit(tries.back());
  const std::string action = "delete the ticket of " + describe(entry);
  for (const Client::Answer& step : steps) co_await step.or_fail(action, entry.path);
  const bool has_step = reply.code == Code::not_empty && !entry.ticket.owner.empty();
  if (is_refusal(reply) && !has_step) co_return refusal(action, entry.path, reply);
  co_return reply.code == Code::ok;
}

}  // namespace zklock::core
