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
  Ticket ticket{.id = id,
                .kind = plan.kind,
                .supersedes = plan.supersede,
                .style = plan.style,
                .order = info.order,
                .priority = plan.priority};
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
    ticket.stands = true;
    ticket.priority = info.candidate->priority;
    ticket.first_token = info.first_token;
  }
  return ticket_prefix(ticket);
}

Task<Entry> entry_at(std::string action, std::string path, std::string prefix, Reply reply) {
  const std::string lock(parent_of(path));
  const std::string_view node = last_component(path);
  const auto ticket = parse_ticket(node);
  if (!ticket || node.substr(prefix.size()).starts_with('-') || ticket->sequence >= exhausted_sequence) {
    co_return cannot(Ending::misconfigured, action,
                     "its sequence numbers are used up; let its queue empty, then delete {}", quote(lock));
  }
  co_return Entry(lock, *ticket, reply);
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

  co_return co_await entry_at(action, path, prefix, reply);
}

Task<std::optional<Entry>> join_steps(Client& zk, const Plan& plan, std::string hold, std::string id,
                                      TicketInfo info) {
  const std::string prefix =
      ticket_prefix({.id = id,
                     .kind = {Mode::shared},
                     .style = Style::curator,
                     .lasts = std::chrono::ceil<std::chrono::milliseconds>(info.durable->persist)});
  const Create create{hold + '/' + prefix, write_ticket(info), NodeKind::durable_ticket};
  for (std::string path;;) {
    Reply reply = co_await zk.create_ticket(create);
    if (reply.code == Code::no_node) co_return std::optional<Entry>();
    if (reply.code == Code::ok) path = std::exchange(reply.text, create.data);
    if (reply.code == Code::unanswered) reply = co_await find_ticket(zk, hold, prefix, path);
    if (is_refusal(reply)) co_return refusal(plan.taking(), hold, reply);
    if (reply.code != Code::ok) continue;
    const Entry step = co_await entry_at(plan.taking(), path, prefix, reply);
    co_return std::optional(step);
  }
}

// By version, so that a request to stop is not left behind. That also makes the transaction happen once at
// most.
Task<Moved> go_to_back(Client& zk, std::string action, Entry own) {
  const std::string lock(parent_of(own.path));
  TicketInfo info = own.info;
  Ticket ticket = own.ticket;
  info.first_token = ticket.first_token = own.seniority();
  const std::string prefix = ticket_prefix(ticket);
  const Multi move{{Delete{own.path, own.stat.version},
                    Create{lock + '/' + prefix, write_ticket(info, own.data), ticket_kind(info)}}};
  const auto written = zk.commit(move);
  std::string path;
  const Reply found = co_await find_ticket(zk, lock, prefix, path);
  const Reply reply = co_await written;
  if (is_refusal(found)) co_return refusal(action, lock, found);
  Moved moved{.refused = is_refusal(reply)};
  if (found.code == Code::ok && path != own.path) moved.to = co_await entry_at(action, path, prefix, found);
  co_return moved;
}

}  // namespace zklock::core
