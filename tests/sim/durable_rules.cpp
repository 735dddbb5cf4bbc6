#include "durable_rules.h"

namespace zklock::sim {
namespace {

using namespace core;

bool is_aimed_at(const History& history, const StopPlan& plan, Token token, const TicketLife& ticket) {
  if (plan.request.kind == StopKind::release && ticket.durable->state != HoldState::acquired) return false;
  if (plan.owner) return plan.owner == ticket.durable->owner;
  return history.is_meant(plan, token) && (plan.force || at_rest(ticket));
}

bool overdue(const TicketLife& ticket, ServerTime clock) {
  return clock >= ticket.written + ticket.durable->persist;
}

void require_due(const TicketLife& ticket, ServerTime clock, const Znodes& truth) {
  const Durability& durable = *ticket.durable;
  require(durable.state == HoldState::waiting || overdue(ticket, clock) || (at_rest(ticket) && ticket.stop),
          "a hold was broken before its time");
  // A companion can be made again between the look for it and the delete.
  const auto companion = truth.all().find(durable.companion);
  require(
      at_rest(ticket) || companion == truth.all().end() || companion->second.stat.created > ticket.written,
      "a ticket was broken while its keeper was in touch");
}

}  // namespace

bool present(const TicketLife& ticket) { return ticket.gone == Moment::max(); }

bool at_rest(const TicketLife& ticket) {
  return ticket.durable &&
         (ticket.durable->state == HoldState::acquired || ticket.durable->state == HoldState::failed);
}

void judge_deletion(History& history, const Change& change, ServerTime clock, const Znodes& truth) {
  const Token token = truth.all().at(change.path).stat.created_by;
  TicketLife& ticket = history.tickets().at(token);
  if (change.by == 0) {
    ticket.broken = history.orphans_slots = true;
    return;
  }
  const History::Actor& actor = history.actors.at(change.by);
  const bool aimed = actor.stop && is_aimed_at(history, *actor.stop, token, ticket);
  if (aimed && actor.stop->request.kind == StopKind::release) {
    ticket.broken = overdue(ticket, clock);
    return;
  }
  // Once another call has renewed it, it is that one's.
  const bool own = actor.host == ticket.host && !ticket.printed &&
                   !(ticket.had_steps && overdue(ticket, clock)) &&
                   ticket.durable->state != HoldState::failed &&
                   ticket.path.find(last_component(ticket.durable->companion)) != std::string::npos;
  ticket.broken =
      !own && (aimed || !(at_rest(ticket) && ticket.stop && ticket.stop->kind == StopKind::release));
  // A creation that is tried again can repeat a name, so a late delete can hit the second while it still
  // waits.
  const bool repeats =
      ticket.marked == Moment::max() && std::ranges::any_of(history.tickets(), [&](const auto& each) {
        return each.first < token && each.second.path == ticket.path;
      });
  if (!own && !aimed && !repeats) require_due(ticket, clock, truth);
}

void judge_receipt(History& history, const Change& change, const std::map<int, const Plan*>& plans) {
  TicketLife& ticket = history.tickets().at(std::stoll(std::string(last_component(change.path))));
  const auto owner = ticket.durable ? ticket.durable->owner : std::nullopt;
  if (!owner) return;
  if (!change.node) {
    const History::Actor& actor = history.actors.at(change.by);
    ticket.forced_over = actor.host && plans.at(*actor.host)->schedule.force;
    // An acquire may take back a hold that it has not handed out.
    const bool taken_back = actor.host == ticket.host && !ticket.printed;
    ticket.acknowledged = actor.stop || actor.forgets || ticket.forced_over || taken_back;
    return;
  }
  for (const auto& [token, other] : history.tickets()) {
    const bool lost = at_rest(other) && other.durable->owner == owner && other.broken;
    require(!lost || other.acknowledged || plans.at(ticket.host)->schedule.force,
            "an owner took a new hold over a loss that was not acknowledged");
  }
}

void judge_grant(const History& history, const Plan& plan, Token token,
                 const std::optional<std::size_t>& slot) {
  const TicketLife& ticket = history.tickets().at(token);
  require(
      ticket.durable && ticket.durable->state == HoldState::acquired && ticket.durable->owner == plan.owner,
      "acquire gave a token that is not its own");
  // Clocks run 2% apart.
  require(history.now() - ticket.last_write <=
              std::max<Duration>(*plan.persist / 2, std::chrono::milliseconds(100)) / 100 * 103,
          "acquire gave a hold that was over, or nearly");
  require(ticket.held <= ticket.marked, "acquire went out of turn");
  require(plan.slots.empty() || (slot && ticket.slots == std::set{plan.slots[*slot]}),
          "acquire named the wrong slot");
  require(!plan.pin || ticket.slots.contains(*plan.pin), "a pinned caller took another slot");
  for (const auto& [other_token, other] : history.tickets()) {
    if (other_token == token || !plan.owner || !at_rest(other) || other.durable->owner != plan.owner)
      continue;
    require(other.gone <= ticket.marked || ticket.gone <= other.marked, "an owner has two holds");
  }
}

void require_nothing_stays(const History& history, const Znodes& truth) {
  for (const auto& [path, node] : truth.all()) {
    require(!is_ticket(node.kind), "a durable ticket stays for good");
    const std::string_view directory = parent_of(parent_of(path));
    require(!directory.ends_with("/state/slots") || history.orphans_slots, "a slot stays without its ticket");
    if (directory != "/z/state/receipts") continue;
    const TicketLife& ticket = history.tickets().at(std::stoll(std::string(last_component(path))));
    require(!ticket.durable || ticket.broken ||
                (ticket.stop && (ticket.stop->kind == StopKind::evict || !ticket.had_steps)),
            "the receipt of a hold stays, though it ended in order");
  }
}

}  // namespace zklock::sim
