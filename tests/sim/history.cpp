#include "history.h"

#include "core/schema/layout.h"

namespace zklock::sim {

using namespace core;

void History::changed(const Change& change) {
  const std::string_view above = parent_of(parent_of(change.path));
  if (above == "/z/locks") ticket_changed(change);
  if (above == "/z/state/slots" && change.node) {
    for (auto& [token, ticket] : tickets_) {
      if (last_component(ticket.path) == read_slot(change.node->data))
        ticket.slots.emplace(last_component(change.path));
    }
  }
  if (change.path == "/z/state/runs/a") {
    records_.back().until = world_.now();
    records_.push_back(
        {change.node ? read_runs(change.node->data, {})->last_run : std::nullopt, world_.now()});
  }
}

void History::ticket_changed(const Change& change) {
  const std::string lock(last_component(parent_of(change.path)));
  if (change.node) {
    const TicketInfo info = read_ticket(change.node->data);
    TicketLife& ticket = tickets_
                             .try_emplace(change.node->stat.created_by,
                                          TicketLife{lock, change.path, info.detached, world_.now()})
                             .first->second;
    if (ticket.stop && (!info.stop || info.stop->by != ticket.stop->by))
      throw Violation("a request to stop was overwritten");
    if (!ticket.stop) ticket.held_when_stopped = ticket.held <= world_.now();
    ticket.stop = info.stop;
  } else {
    for (auto& [token, ticket] : tickets_) {
      if (ticket.path == change.path) ticket.gone = std::min(ticket.gone, world_.now());
    }
  }
  admit(lock);
}

void History::admit(const std::string& lock) {
  int ahead = 0;
  int writers_ahead = 0;
  for (auto& [token, ticket] : tickets_) {
    if (ticket.lock != lock || ticket.gone != Moment::max()) continue;
    const bool reads = ticket.path.find(".s-") != std::string::npos;
    const int limit = ticket.path.find(".n2") != std::string::npos ? 2 : 1;
    if ((reads ? writers_ahead : ahead) < limit) ticket.held = std::min(ticket.held, world_.now());
    ++ahead;
    if (!reads) ++writers_ahead;
  }
}

}  // namespace zklock::sim
