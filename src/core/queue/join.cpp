#include "core/queue/join.h"

#include <fmt/format.h>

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

std::string name_ticket(const Plan& plan, const std::string& id, const TicketInfo& info) {
  Ticket ticket{
      .id = id, .kind = plan.kind, .supersedes = plan.supersede, .style = plan.style, .rank = info.order};
  ticket.pinned = plan.pin && plan.kind.mode == Mode::counted;
  if (ticket.pinned)
    ticket.slot = std::ranges::count_if(plan.slots, [&](const auto& each) { return each < *plan.pin; });
  if (plan.owner) ticket.owner = digest_of(*plan.owner);
  ticket.home = home_digest(plan);
  if (info.fences) ticket.fencer = digest_of(info.id.value_or(""));
  if (info.durable)
    ticket.lasts = std::chrono::ceil<std::chrono::milliseconds>(info.detached ? Duration::zero()
                                                                              : info.durable->persist);
  if (info.candidate) {
    ticket.rank = info.candidate->priority;
    ticket.first_token = info.first_token;
  }
  return ticket_prefix(ticket);
}

}  // namespace

NodeKind ticket_kind(const TicketInfo& info) {
  return info.durable ? NodeKind::durable_ticket : NodeKind::ticket;
}

std::string home_digest(const Plan& plan) {
  if (!plan.keeps_records() && plan.kind.mode != Mode::counted) return {};
  return digest_of(plan.layout.run_record(plan.name()));
}

Task<Entry> join_queue(Client& zk, const Plan& plan, std::string name, std::string id, TicketInfo info) {
  const std::string data = write_ticket(info);
  const std::string action = "take lock " + quote(name);
  const std::string prefix = name_ticket(plan, id, info);
  // kazoo creates a lock's node once and then takes it for granted, so the server must not remove that one.
  // It removes any other after a minute's disuse, which is the rule for a scheduled run or a lasting hold.
  const Client::Directory lock{plan.layout.lock(name),
                               plan.style == Style::kazoo ? NodeKind::persistent : NodeKind::container,
                               plan.schedule.keeps_record() || info.durable};
  const Create create{lock.path + '/' + prefix, data, ticket_kind(info)};
  Reply reply;
  std::string path;
  do {
    reply = co_await zk.create(create, lock, action);
    if (reply.code == Code::ok) path = std::exchange(reply.text, data);
    if (reply.code == Code::unanswered) reply = co_await find_ticket(zk, lock.path, prefix, path);
    if (is_refusal(reply) || reply.code == Code::bad_version) co_return refusal(action, lock.path, reply);
  } while (reply.code != Code::ok);

  const std::string_view node = last_component(path);
  const auto ticket = parse_ticket(node);
  if (!ticket || node.substr(prefix.size()).starts_with('-') || ticket->sequence >= exhausted_sequence) {
    co_return cannot(Ending::misconfigured, action,
                     "its sequence numbers are used up; let its queue empty, then delete {}",
                     quote(lock.path));
  }
  co_return Entry(lock.path, *ticket, reply);
}

}  // namespace zklock::core
