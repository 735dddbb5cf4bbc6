#include "core/lock/join.h"

#include <fmt/format.h>

#include "base/text.h"
#include "core/lock/home.h"
#include "core/lock/receipt.h"
#include "core/lock/slot.h"

namespace zklock::core {
namespace {

// Reads the ticket with that prefix, and sets its path.
Task<Reply> find_ticket(Client& zk, std::string lock, std::string prefix, std::string& path) {
  // The create may have been committed without having reached this server yet.
  const auto synced = zk.sync();
  const Reply listing = co_await zk.list(lock);
  if (is_refusal(listing)) co_return listing;
  for (const auto& node : listing.children) {
    if (!node.starts_with(prefix)) continue;
    path = fmt::format("{}/{}", lock, node);
    co_return co_await zk.get(path);
  }
  co_return Reply{.code = Code::no_node};
}

std::string name_ticket(const LockPlan& plan, const std::string& id, const TicketInfo& info) {
  Ticket ticket{.id = id,
                .kind = plan.kind,
                .supersedes = plan.supersede,
                .style = plan.style,
                .slot = pin_of(plan),
                .rank = info.order};
  ticket.pinned = ticket.slot.has_value();
  if (plan.owner) ticket.owner = digest_of(*plan.owner);
  ticket.home = home_digest(plan);
  if (info.fences) ticket.fencer = digest_of(info.id.value_or(""));
  if (plan.persist)
    ticket.lasts =
        std::chrono::ceil<std::chrono::milliseconds>(info.detached ? Duration::zero() : *plan.persist);
  if (info.candidate) {
    ticket.rank = info.candidate->priority;
    ticket.first_token = info.first_token;
  }
  return ticket_prefix(ticket);
}

}  // namespace

NodeKind ticket_kind(const LockPlan& plan) {
  return plan.persist ? NodeKind::durable_ticket : NodeKind::ticket;
}

Task<> make_companion(Client& zk, const LockPlan& plan, std::string id) {
  const std::string action = "take lock " + quote(plan.names.front());
  const Client::Directory companions{plan.layout.companions(), NodeKind::persistent};
  const Create create{plan.layout.companion(id), "", NodeKind::ephemeral};
  // Nobody else has this id, so one that exists already is our own.
  const Reply reply = co_await zk.create(create, companions, action);
  if (is_refusal(reply)) co_return refusal(action, create.path, reply);
  co_return Done{};
}

Task<Entry> join_queue(Client& zk, const LockPlan& plan, std::string name, std::string id, TicketInfo info) {
  std::optional<Task<>> companion;
  if (plan.persist) {
    // Just ahead, or a waiter behind would take the ticket for that of a dead one. Only the first in a root
    // comes late, for want of its directory; at worst the call then queues again.
    companion.emplace(make_companion(zk, plan, id));
    // Nobody must be sent away by a call that is then denied, or refused.
    if (plan.supersede && plan.owner && !plan.schedule.force) co_await refuse_after_loss(zk, plan);
    if (plan.supersede) co_await *companion;
    info.durable = {HoldState::waiting, *plan.persist, plan.layout.companion(id), plan.owner};
  }
  const std::string data = write_ticket(info);
  const std::string action = "take lock " + quote(name);
  const std::string prefix = name_ticket(plan, id, info);
  // kazoo creates a lock's node once and then takes it for granted, so the server must not remove that one.
  // It removes any other after a minute's disuse, which is the rule for a scheduled run or a lasting hold.
  const Client::Directory lock{plan.layout.lock(name),
                               plan.style == Style::kazoo ? NodeKind::persistent : NodeKind::container,
                               plan.schedule.keeps_record() || plan.persist};
  const Create create{lock.path + '/' + prefix, data, ticket_kind(plan)};
  Reply reply;
  std::string path;
  do {
    reply = co_await zk.create(create, lock, action);
    if (reply.code == Code::ok) path = std::exchange(reply.text, data);
    if (reply.code == Code::unanswered) reply = co_await find_ticket(zk, lock.path, prefix, path);
    if (is_refusal(reply) || reply.code == Code::bad_version) co_return refusal(action, lock.path, reply);
  } while (reply.code != Code::ok);
  if (companion && !plan.supersede) co_await *companion;

  const std::string_view node = last_component(path);
  const auto ticket = parse_ticket(node);
  if (!ticket || node.substr(prefix.size()).starts_with('-') || ticket->sequence >= exhausted_sequence) {
    co_return Outcome{
        Ending::misconfigured,
        fmt::format("cannot {}: its sequence numbers are used up; let its queue empty, then delete {}",
                    action, quote(lock.path))};
  }
  co_return Entry(lock.path, *ticket, reply);
}

}  // namespace zklock::core
