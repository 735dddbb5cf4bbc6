#include "core/queue/entry.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/slips.h"
#include "base/text.h"

namespace zklock::core {

namespace {

std::string lock_options(const SessionPlan& session, std::string_view name) {
  return (name.starts_with('-') || odd_edge(name) ? "--name=" : "-n ") + shell_word(name) + session.flags;
}

}  // namespace

Entry::Entry(const std::string& lock, Ticket of, const Reply& reply)
    : ticket(std::move(of)),
      path(lock + '/' + ticket.node),
      stat(reply.stat),
      data(reply.text),
      info(read_ticket(data)) {
  const bool revoked = data == "__REVOKE__";
  if (!overwritten() || !(revoked || ticket.lasts)) return;
  info.stop = {StopKind::evict, revoked ? "Curator's Revoker" : "a program that has overwritten its ticket"};
  // Its keeper can no longer renew it, so the lease ends no later than that.
  if (ticket.lasts) info.durable = {HoldState::running, *ticket.lasts};
}

std::optional<ServerTime> Entry::expires() const {
  if (!marked()) return std::nullopt;
  if (info.durable->persist == forever) return ServerTime::max();
  ServerTime end = stat.modified + std::chrono::ceil<std::chrono::milliseconds>(info.durable->persist);
  for (const Entry& step : steps) end = std::max(end, step.expires().value_or(ServerTime::max()));
  return end;
}

bool has_id(const Entry& entry, const std::string& id) {
  return entry.info.id == read_ticket(write_ticket({.id = id})).id;
}

std::string_view hold_state(const Entry& entry) {
  if (entry.out_of_touch) return "out-of-touch";
  return state_name(entry.steps.empty() ? entry.info.durable->state : HoldState::running);
}

std::string_view step_state(const Entry& step) { return step.out_of_touch ? "out-of-touch" : "running"; }

std::string describe_end(ServerTime time) {
  return time == ServerTime::max() ? "further notice" : format_time(time);
}

std::string describe(const Entry& entry) {
  const TicketInfo& info = entry.info;
  std::vector<std::string> details;
  if (entry.ticket.foreign()) details.emplace_back("not a zklock");
  if (info.host && info.host != info.id) details.push_back("on " + *info.host);
  if (info.pid) details.push_back(fmt::format("pid {}", *info.pid));
  if (info.user) details.push_back(*info.user);
  if (info.program) details.push_back(*info.program);
  if (info.order) details.push_back(fmt::format("order {}", *info.order));
  if (const auto owner = entry.owner()) details.push_back("owner " + *owner);
  if (entry.marked() && (entry.out_of_touch || entry.in_state(HoldState::failed)))
    details.emplace_back(hold_state(entry));
  if (info.note) details.push_back('"' + *info.note + '"');
  const std::string name = info.id.value_or(entry.ticket.node);
  return printable(details.empty() ? name : fmt::format("{} ({})", name, fmt::join(details, ", ")));
}

std::string describe_hold(const Entry& entry) {
  const auto expires = entry.expires();
  if (!expires) return describe(entry);
  if (entry.in_state(HoldState::running) && !entry.out_of_touch)
    return describe(entry) + " until its job ends";
  return describe(entry) + " until " + describe_end(*expires);
}

std::string evict_line(const SessionPlan& session, std::string_view name, std::optional<Token> token,
                       bool force) {
  return fmt::format("zklock evict {}{}{}", lock_options(session, name),
                     token ? fmt::format(" --token {}", *token) : "", force ? " --force" : "");
}

std::string ending_line(const SessionPlan& session, std::string_view name, const Entry& entry) {
  if (!entry.in_state(HoldState::acquired) || entry.out_of_touch)
    return evict_line(session, name, entry.token(), entry.out_of_touch);
  const auto owner = entry.owner();
  return fmt::format("zklock release {} {}", lock_options(session, name),
                     owner ? (owner->starts_with('-') ? "--owner=" : "--owner ") + shell_word(*owner)
                           : fmt::format("--token {}", entry.token()));
}

std::string forget_line(const SessionPlan& session, std::string_view name) {
  return "zklock forget " + lock_options(session, name);
}

}  // namespace zklock::core
