#include "core/lock/join.h"

#include <fmt/format.h>

#include "base/text.h"

namespace zklock::core {
namespace {

// What the reply to the create would have been, or no_node if it took no effect.
Task<Reply> find_ticket(Client& zk, std::string lock, std::string prefix) {
  // The create may have been committed without having reached this server yet.
  const auto synced = zk.sync();
  const Reply listing = co_await zk.list(lock);
  if (is_refusal(listing)) co_return listing;
  for (const auto& node : listing.children) {
    if (!node.starts_with(prefix)) continue;
    const std::string path = fmt::format("{}/{}", lock, node);
    Reply reply = co_await zk.get(path);
    if (reply.code == Code::ok) reply.text = path;
    co_return reply;
  }
  co_return Reply{.code = Code::no_node};
}

}  // namespace

Task<Entry> join_queue(Client& zk, const LockPlan& plan, std::string name, std::string id, std::string data) {
  const std::string action = "take lock " + quote(name);
  const std::string prefix = ticket_prefix(plan.style, id, plan.kind, plan.supersede);
  // kazoo creates a lock's node once and then takes it for granted, so the server must not remove that one.
  const Client::Directory lock{plan.layout.lock(name),
                               plan.style == Style::kazoo ? NodeKind::persistent : NodeKind::container};
  const Create create{lock.path + '/' + prefix, data, NodeKind::ticket};
  Reply reply;
  do {
    reply = co_await zk.create(create, lock, action);
    if (reply.code == Code::unanswered) reply = co_await find_ticket(zk, lock.path, prefix);
    if (is_refusal(reply) || reply.code == Code::bad_version) co_return refusal(action, lock.path, reply);
  } while (reply.code != Code::ok);

  const std::string_view node = last_component(reply.text);
  const auto ticket = parse_ticket(node);
  if (!ticket || node.substr(prefix.size()).starts_with('-') || ticket->sequence >= exhausted_sequence) {
    co_return Outcome{
        Ending::misconfigured,
        fmt::format("cannot {}: its sequence numbers are used up; let its queue empty, then delete {}",
                    action, quote(lock.path))};
  }
  co_return Entry(lock.path, *ticket, {.text = data, .stat = reply.stat});
}

}  // namespace zklock::core
