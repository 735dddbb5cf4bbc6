#include "audit.h"

#include "durable_rules.h"

namespace zklock::sim {
namespace {

using namespace core;

bool shows(const Locks& locks, const std::string& name, Token token) {
  return locks.contains(name) && locks.at(name).find(token) != nullptr;
}

bool same_run(const std::optional<Run>& one, const std::optional<Run>& other) {
  return one && other ? one->token == other->token && one->result == other->result : !one && !other;
}

// The states of the run record in that time which agree with the picture.
std::vector<RecordState> matching_records(const Audit& audit, const Locks& locks) {
  const auto shown = locks.contains("a") ? locks.at("a").runs.last_run : std::nullopt;
  std::vector<RecordState> states = audit.history.records();
  std::erase_if(states, [&](const RecordState& state) {
    return state.until < audit.from || state.since > audit.to || !same_run(state.last_run, shown);
  });
  return states;
}

// The latest moment from which it must be shown as a holder.
Moment surely_held(const History& history, const TicketLife& ticket) {
  return history.pins() ? ticket.got_slot : ticket.held;
}

bool is_hold_of(const TicketLife& ticket, const std::string& owner) {
  return at_rest(ticket) && ticket.durable->owner == owner;
}

// Of a candidate, up to now.
bool is_undisturbed(const TicketLife& ticket) {
  return present(ticket) && !ticket.stop && !ticket.durable && ticket.candidate &&
         ticket.candidate->phase != Phase::stopping;
}

// It may have given way in between.
bool is_same_caller(const TicketLife& one, const TicketLife& other) {
  return one.host == other.host && one.lock == other.lock && one.queued == other.queued;
}

void require_no_bystander(History& history, const StopPlan& plan) {
  int asked = 0;
  for (const auto& [token, ticket] : history.tickets()) {
    if (!ticket.stop || ticket.stop->by != plan.request.by) continue;
    // A keeper that is asked through its companion passes that on to all its tickets.
    if (ticket.lock != plan.name && ticket.asked_through_companion) continue;
    require(++asked == 1 && (plan.token ? is_same_caller(ticket, history.tickets().at(*plan.token))
                                        : ticket.held_when_stopped || ticket.queued < ticket.created),
            "a bystander was asked to stop");
    require(plan.request.kind == StopKind::evict || ticket.detached, "release stopped a command");
  }
}

}  // namespace

bool Audit::is_current(const Locks& locks, const std::optional<std::string>& only) const {
  for (const auto& [token, ticket] : history.tickets()) {
    const bool shown = shows(locks, ticket.lock, token);
    if (shown && ticket.gone < from) return false;
    if (!shown && ticket.created < from && ticket.gone > to && only.value_or(ticket.lock) == ticket.lock)
      return false;
  }
  for (const auto& [path, life] : history.asides()) {
    const bool shown =
        locks.contains("a") && std::ranges::count(locks.at("a").aside, path, &Entry::path) != 0;
    if (shown ? life.gone < from : life.created < from && life.gone > to) return false;
  }
  return !matching_records(*this, locks).empty();
}

void Audit::status(const Locks& locks, const std::optional<std::string>& only) const {
  require(is_current(locks, only), "status shows the past");
  for (const auto& [name, lock] : locks) {
    for (const Member& member : lock.members) {
      const TicketLife& ticket = history.tickets().at(member.entry.token());
      require(member.holds ? ticket.held <= to : surely_held(history, ticket) >= from,
              "status mixes up holders and waiters");
      require(member.state() != "failed" || ticket.durable->state == HoldState::failed,
              "status calls a hold failed that is not");
      require(member.entry.expires().value_or(ServerTime::max()) >
                      ServerTime(std::chrono::floor<std::chrono::milliseconds>(from)) ||
                  !(member.entry.at_rest() || member.entry.out_of_touch) || !member.entry.steps.empty(),
              "status shows a hold that has expired");
      require(!member.entry.ready() || ticket.ready <= to, "status calls a leader ready that is not");
      require(!member.slot || ticket.slots.contains(*member.slot), "status shows another's slot");
    }
    require(!lock.term || !lock.term->failed || history.failure_heard <= to,
            "status calls a term failed that is not");
    require(!lock.term || lock.term_state() != "unclean" ||
                history.tickets().at(lock.term->token).gone <= to ||
                at_rest(history.tickets().at(lock.term->token)),
            "status calls a term unclean that goes on");
    if (!lock.crashed()) continue;
    const TicketLife& runner = history.tickets().at(lock.runs.last_run->token);
    const Moment gone = at_rest(runner) ? runner.marked : runner.gone;
    require(std::ranges::any_of(matching_records(*this, locks),
                                [&](const auto& state) { return gone <= std::min(state.until, to); }),
            "status calls a run crashed that has not");
  }
}

void Audit::check(Ending ending, Token token, Moment last_request) const {
  const TicketLife& ticket = history.tickets().at(token);
  if (ending == Ending::done) {
    require(ticket.held <= to && ticket.gone >= last_request, "check said yes to a token that does not hold");
  } else {
    require(ending == Ending::lost && (surely_held(history, ticket) >= from || ticket.gone <= to ||
                                       (at_rest(ticket) && ticket.stop)),
            "check said no to a holder");
  }
}

void Audit::check(Ending ending, const std::string& owner, Moment last_request) const {
  const bool yes = ending == Ending::done;
  const bool held = std::ranges::any_of(history.tickets(), [&](const auto& each) {
    const TicketLife& ticket = each.second;
    return is_hold_of(ticket, owner) && (yes ? ticket.gone >= last_request && ticket.stopped >= from
                                             : ticket.marked < from && present(ticket) && !ticket.stop);
  });
  require(held == yes && (yes || ending == Ending::lost), "check is wrong about an owner");
}

void Audit::release(Ending ending, const std::string& owner, bool is_only_one, const Znodes& truth) const {
  const auto has_steps = [&](const auto& each) {
    return is_hold_of(each.second, owner) && each.second.had_steps;
  };
  if (ending == Ending::misuse)
    return require(std::ranges::any_of(history.tickets(), has_steps), "release refused an owner");
  bool lost = false;
  bool surely_lost = false;
  for (const auto& [token, ticket] : history.tickets()) {
    require(!ticket.durable || ticket.durable->owner != owner || ticket.queued >= from || !present(ticket),
            "release returned, and the owner still holds or waits");
    if (!is_hold_of(ticket, owner)) continue;
    lost |= ticket.broken || ticket.stop;
    surely_lost |= ticket.broken && ticket.gone < from && ticket.releases == 0 && !ticket.forced_over;
    require(ticket.marked >= from || !truth.all().contains(Layout{"", "/z"}.receipt("a", token, owner)),
            "release left an owner's receipt");
  }
  if (ending == Ending::lost) return require(lost, "release reports a loss that was none");
  require(ending == Ending::done && !(surely_lost && is_only_one), "release hid an owner's loss");
}

void Audit::check_leader(Ending ending, const std::string& id, Moment last_request) const {
  const bool yes = ending == Ending::done;
  const bool led = std::ranges::any_of(history.tickets(), [&](const auto& each) {
    const TicketLife& ticket = each.second;
    if (ticket.id != id) return false;
    if (yes) return ticket.ready <= to && ticket.gone >= last_request;
    return ticket.ready < from && is_undisturbed(ticket);
  });
  require(led == yes && (yes || ending == Ending::lost), "check is wrong about a leader");
}

void Audit::hand_over(Ending ending, const StopPlan& plan, const std::string& id) const {
  require_no_bystander(history, plan);
  std::vector<const TicketLife*> heirs;
  bool obstacle = false;
  for (const auto& [token, ticket] : history.tickets()) {
    if (ticket.gone < from) continue;
    if (ticket.id == id) heirs.push_back(&ticket);
    obstacle |= !ticket.candidate || ticket.durable;
  }
  const bool led = std::ranges::any_of(heirs, [&](const TicketLife* heir) { return heir->ready <= to; });
  const bool stood =
      heirs.size() == 1 && heirs[0]->created < from && is_undisturbed(*heirs[0]) && !heirs[0]->displaced;
  switch (ending) {
    case Ending::done: return require(led, "evict --to returned, and its heir is not ready");
    case Ending::lost: return require(!stood, "evict --to gave up on a candidate that stands");
    case Ending::busy: return require(limited, "evict --to gave up without a limit");
    case Ending::system_error:
      return require(history.failure_heard <= to, "evict --to tells of a failed on-demote that was none");
    case Ending::misuse: return require(obstacle, "evict --to sees an obstacle where there is none");
    default: return require(ending == Ending::unreachable, "evict --to ended in a way that has no cause");
  }
}

void Audit::evict(Ending ending, const StopPlan& plan) const {
  require_no_bystander(history, plan);
  int holders = 0;
  bool one_left = false;
  bool one_stayed = false;
  bool durable = false;
  for (const auto& [token, ticket] : history.tickets()) {
    const bool meant = plan.token ? token == *plan.token : ticket.lock == plan.name && ticket.held <= to;
    if (!meant || ticket.gone < from) continue;
    ++holders;
    one_left |= ticket.gone <= to;
    one_stayed |= ticket.gone > to && (plan.token || surely_held(history, ticket) < from);
    durable |= ticket.durable.has_value();
  }
  switch (ending) {
    case Ending::done:
      return require(one_left || (!plan.token && !one_stayed), "evict returned, and nobody has left");
    case Ending::lost: return require(plan.token && !one_stayed, "evict calls a token stale that is not");
    case Ending::busy: return require(limited, "evict gave up without a limit");
    case Ending::system_error:
      return require(history.failure_heard <= to, "evict tells of a failed on-demote that was none");
    case Ending::misuse:
      return require(holders > 1 || durable, "evict cannot choose, but there is no choice");
    default: return require(ending == Ending::unreachable, "evict ended in a way that has no cause");
  }
}

void Audit::release(Ending ending, const StopPlan& plan, bool was_released, const Znodes& truth) const {
  require_no_bystander(history, plan);
  TicketLife& ticket = history.tickets().at(*plan.token);
  if (ending == Ending::unreachable) return;
  if (ending == Ending::misuse)
    return require(!ticket.detached || ticket.had_steps, "release refused a token from acquire");

  require(ticket.gone <= to, "release returned, and the hold goes on");

  const auto owner = ticket.durable ? ticket.durable->owner : std::nullopt;

  require(!truth.all().contains(Layout{"", "/z"}.receipt(plan.name, *plan.token, owner)),
          "release left the receipt");
  ticket.released = true;
  const bool asked = ticket.stop && ticket.stop->kind == StopKind::release;
  if (ending == Ending::lost) {
    return require(ticket.detached && !was_released &&
                       (ticket.forced || ticket.broken || !(asked && ticket.stop->by == plan.request.by)),
                   "release reports a loss that was none");
  }
  const bool lost = ticket.detached && ticket.gone < from && !asked && !ticket.pid_ended &&
                    (!ticket.durable || (ticket.broken && history.releases.empty() && !ticket.forced_over));
  require(ending == Ending::done && !(lost && ticket.releases == 1), "release hid a loss");
}

}  // namespace zklock::sim
