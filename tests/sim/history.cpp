#include "history.h"

#include "core/schema/layout.h"

namespace zklock::sim {

using namespace core;

void History::changed(const Change& change) {
  const std::string_view above = parent_of(parent_of(change.path));
  if (above == "/z/locks") ticket_changed(change);
  if (parent_of(above) == "/z/locks") step_changed(change);
  if (above == "/z/state/aside")
    (change.node ? asides_[change.path].created : asides_[change.path].gone) = world_.now();
  if (above.ends_with("/state/slots") && change.node) {
    for (auto& [token, ticket] : tickets_) {
      if (last_component(ticket.path) != read_slot(change.node->data)) continue;
      ticket.slots.emplace(last_component(change.path));
      ticket.got_slot = std::min(ticket.got_slot, world_.now());
    }
  }
  if (above.ends_with("/state") && change.node && read_ticket(change.node->data).stop) {
    for (auto& [token, ticket] : tickets_)
      ticket.asked_through_companion |= ticket.durable && ticket.durable->companion == change.path;
  }
  if (change.path == "/z/state/terms/a") term_changed(change);
  if (change.path == "/z/state/runs/a") {
    records_.back().until = world_.now();
    records_.push_back(
        {change.node ? read_runs(change.node->data, {})->last_run : std::nullopt, world_.now()});
  }
}

bool History::is_meant(const StopPlan& plan, Token token) const {
  const TicketLife& named = tickets_.at(plan.token.value_or(token));
  const TicketLife& ticket = tickets_.at(token);
  return &named == &ticket || (named.arrival == ticket.arrival && named.marked == Moment::max());
}

void History::term_changed(const Change& change) {
  if (!change.node) {
    for (auto& [token, life] : terms_) life.forgotten = std::min(life.forgotten, world_.now());
    return;
  }
  const TermRecord term = *read_term(change.node->data);
  const ServerTime time = change.node->stat.modified;
  TermLife& life = terms_[term.token];
  if (life.recorded == Moment() || life.forgotten != Moment::max())
    life = {.recorded = world_.now(), .started = time};
  life.last_write = world_.now();
  if (term.ended) life.ended = std::min(life.ended, world_.now());
  if (term.ended || term.failed) life.finished = life.finished.value_or(time);
  if (term.failed) failure_heard = std::min(failure_heard, world_.now());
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
    require(!ticket.stop || !ticket.durable || ticket.durable->companion == info.durable->companion,
            "acquire renewed a hold that had been ended");
    if (!ticket.stop) ticket.held_when_stopped = ticket.held <= world_.now();
    ticket.stop = info.stop;
    if (info.stop) ticket.stopped = std::min(ticket.stopped, world_.now());
    if (change.node->stat.version == 0) created(ticket, info);
    ticket.id = *info.id;
    ticket.arrival = info.first_token.value_or(change.node->stat.created_by);
    if (info.candidate) candidate_changed(ticket, *info.candidate);
    ticket.durable = info.durable;
    ticket.last_write = world_.now();
    ticket.written = change.node->stat.modified;
    if (info.durable && info.durable->state != HoldState::waiting)
      ticket.marked = std::min(ticket.marked, world_.now());
    pins_ |= is_pinned(change.path);
  } else {
    for (auto& [token, ticket] : tickets_) {
      if (ticket.path != change.path || ticket.gone != Moment::max()) continue;
      ticket.gone = world_.now();
      ticket.went_with_session = change.by == 0;
    }
  }
  admit(lock);
}

// It takes the place of one that has gone in the same transaction.
void History::created(TicketLife& ticket, const TicketInfo& info) {
  ticket.host = static_cast<int>(*info.pid);
  ticket.queued = world_.now();
  for (const auto& [token, old] : tickets_) {
    if (old.host != ticket.host || old.lock != ticket.lock || old.gone != world_.now()) continue;
    if (old.went_with_session) continue;
    require(!old.stop, "a caller gave way, and left a request to stop behind");
    ticket.queued = old.queued;
  }
}

void History::step_changed(const Change& change) {
  if (!change.node) steps_.erase(change.path);
  for (auto& [token, hold] : tickets_) {
    if (!change.node || hold.path != parent_of(change.path) || hold.gone != Moment::max()) continue;
    hold.had_steps = true;
    const TicketInfo info = read_ticket(change.node->data);
    steps_.try_emplace(change.path, StepLife{static_cast<int>(*info.pid), token, world_.now(),
                                             info.durable->persist == forever});
  }
}

void History::candidate_changed(TicketLife& ticket, const Candidacy& now) const {
  const bool was_chosen = ticket.candidate && ticket.candidate->chosen;
  if (now.chosen && !was_chosen) ticket.chosen = world_.now();
  ticket.displaced |= was_chosen && !now.chosen;
  if (now.phase == Phase::ready) ticket.ready = std::min(ticket.ready, world_.now());
  ticket.candidate = now;
}

void History::admit(const std::string& lock) {
  int ahead = 0;
  int writers_ahead = 0;
  for (auto& [token, ticket] : tickets_) {
    if (ticket.lock != lock || ticket.gone != Moment::max()) continue;
    const bool reads = is_reader(ticket.path);
    const auto count = ticket.path.find(".n");
    const int limit = count != std::string::npos ? ticket.path[count + 2] - '0' : 1;
    if ((reads ? writers_ahead : ahead) < limit) ticket.held = std::min(ticket.held, world_.now());
    // The earliest that it can be: a pinned ticket need not be in anybody's way.
    if (!is_pinned(ticket.path)) ahead += is_whole_pool(ticket.path) ? largest_limit : 1;
    if (!reads) ++writers_ahead;
  }
}

}  // namespace zklock::sim
