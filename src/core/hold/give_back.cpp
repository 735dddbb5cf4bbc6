#include "core/hold/give_back.h"

#include "core/queue/expiry.h"
#include "core/queue/queue.h"

namespace zklock::core {
namespace {

std::string action(const Plan& plan) { return "release lock " + plan.quoted(); }

// False if the ticket must be looked at again.
Task<bool> give_back_one(Client& zk, const Plan& plan, bool keep, Entry entry, std::vector<Entry>& kept) {
  // Another call of the same owner has renewed it or runs under it, and relies on it now.
  if (!entry.info.durable || (entry.stat.children > 0 && entry.owner())) co_return true;
  if (!entry.overwritten() && entry.info.durable->companion != plan.layout.companion(entry.ticket.id))
    co_return true;
  if (!keep || !entry.marked() || entry.info.stop) {
    std::optional<std::string> receipt;
    if (entry.in_state(HoldState::acquired) && !entry.info.stop)
      receipt = plan.layout.receipt(plan.name(), entry.token(), plan.owner);
    co_return co_await remove_ticket(zk, entry, receipt);
  }
  kept.push_back(entry);
  if (entry.at_rest()) co_return true;
  TicketInfo info = entry.info;
  info.durable->state = HoldState::failed;
  const Multi fail{{entry.rewrite(info)}};
  const Reply reply = co_await zk.commit(fail).or_fail(action(plan), entry.path);
  co_return reply.code == Code::ok;
}

}  // namespace

Task<> find_tickets(Client& zk, const Plan& plan, std::string lock, std::string call,
                    std::vector<Entry>& found) {
  // A write may have been committed without having reached this server yet.
  const auto synced = zk.sync();
  const Reply listing = co_await zk.list(lock).or_fail(action(plan));
  for (const Ticket& ticket : make_queue(listing.children)) {
    if (!ticket.id.starts_with(call)) continue;
    const Reply reply = co_await zk.get(lock + '/' + ticket.node).or_fail(action(plan), lock);
    if (reply.code == Code::ok) found.emplace_back(lock, ticket, reply);
  }
  co_return Done{};
}

Task<std::vector<Entry>> give_back(Client& zk, const Plan& plan, std::vector<std::string> queues,
                                   std::string call, bool keep, std::vector<Entry> known) {
  for (;; known.clear()) {
    std::vector<Task<>> searches;
    for (const auto& queue : queues) {
      if (known.empty()) searches.push_back(find_tickets(zk, plan, queue, call, known));
    }
    for (Task<>& search : searches) co_await search;
    std::vector<Entry> kept;
    std::vector<Task<bool>> tasks;
    tasks.reserve(known.size());
    for (const Entry& entry : known) tasks.push_back(give_back_one(zk, plan, keep, entry, kept));
    bool complete = true;
    for (Task<bool>& task : tasks) {
      const bool done = co_await task;
      complete &= done;
    }
    if (complete) co_return kept;
  }
}

}  // namespace zklock::core
