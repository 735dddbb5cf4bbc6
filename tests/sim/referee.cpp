#include "referee.h"

#include <fmt/format.h>

#include "durable_rules.h"
#include "operating_rules.h"
#include "step_rules.h"

namespace zklock::sim {
namespace {

using namespace core;

void require(bool condition, int host, const char* what) {
  if (!condition) throw Violation(fmt::format("host {}: {}", host, what));
}

}  // namespace

void Referee::enrol(int host, const Plan& plan) {
  plans_[host] = &plan;
  run_rules_.enrol(host, plan);
  election_rules_.enrol(host, plan);
}

std::string Referee::ticket_of(int host, const std::string& name, Token token, const Znodes& truth) const {
  const Plan& plan = *plans_.at(host);
  const std::string lock = plan.layout.lock(name);
  std::string own;
  int ahead = 0;
  for (const auto& [path, node] : truth.all()) {
    if (parent_of(path) != lock) continue;
    const bool both_read = plan.kind.mode == Mode::shared && is_reader(path);
    if (node.stat.created_by == token) own = path;
    if (node.stat.created_by >= token || both_read) continue;
    if (!is_pinned(path)) ++ahead;
    require(!is_whole_pool(path) && plan.kind.mode != Mode::exclusive, host, "started out of turn");
  }
  require(!own.empty(), host, "started without a ticket");
  require(ahead < plan.kind.limit, host, "started out of turn");
  require(!plan.persist || history_.tickets().at(token).marked != Moment::max(), host,
          "started under a ticket that is not marked");
  return own;
}

void Referee::require_slot(int host, Token token, const std::string& slot) const {
  require(plans_.at(host)->pin.value_or(slot) == slot, host, "a pinned caller took another slot");
  const Moment taken = history_.tickets().at(token).got_slot;
  for (const auto& [other_token, other] : history_.tickets()) {
    if (other_token == token || other.gone <= taken) continue;
    require(!other.slots.contains(slot) || !present(other), host, "two tickets have one slot");
    require(other_token > token || plans_.at(other.host)->pin != slot, host,
            "took a slot that an earlier caller is waiting for");
  }
}

void Referee::acquired(int host, const Tally& tally) {
  const Plan& plan = *plans_.at(host);
  used_.insert(*tally.token);
  run_rules_.held(host, *tally.token);
  if (history_.tickets().at(*tally.token).host == host) require_first_in_rank(*tally.token);
  if (plan.persist) judge_grant(history_, plan, *tally.token, tally.slot);
  if (tally.slot && present(history_.tickets().at(*tally.token)))
    require_slot(host, *tally.token, plan.slots[*tally.slot]);
}

void Referee::require_room(int host, const std::string& name, const Activity& own) const {
  const std::string lock = plans_.at(host)->layout.lock(name);
  std::set<std::pair<std::optional<Token>, int>> others;
  for (const auto& [other, activity] : active_) {
    const Plan& plan = *plans_.at(other);
    if (other == host || (own.hold && own.hold == activity.hold) ||
        std::ranges::none_of(plan.names, [&](const auto& each) { return plan.layout.lock(each) == lock; }))
      continue;
    require(own.kind.mode == activity.kind.mode && own.kind.mode != Mode::exclusive, host,
            "too many holders");
    if (own.kind.mode == Mode::counted) others.emplace(activity.hold, activity.hold ? 0 : other);
    require(own.slot.empty() || own.slot != activity.slot, host, "two commands have one slot");
  }
  require(std::ssize(others) < own.kind.limit, host, "too many holders");
  require(own.slot.empty() == (own.kind.mode != Mode::counted), host, "a counted holder has no slot");
}

// With pins, only the slots tell whose turn has come.
void Referee::require_first_in_rank(Token token) const {
  const TicketLife& own = history_.tickets().at(token);
  if (!mild || history_.pins() || own.candidate) return;
  const auto rank = [this](const TicketLife& each) {
    return std::pair(plans_.at(each.host)->priority, -each.arrival);
  };
  std::set<std::string> owners;
  for (const auto& [other_token, other] : history_.tickets()) {
    if (other.lock != own.lock || other.gone <= own.held) continue;
    const auto& owner = plans_.at(other.host)->owner;
    const bool has_twin = owner && !owners.insert(*owner).second;
    const bool waits = present(other) && other.held > history_.now() && other.created + timeout < own.held;
    require(!waits || has_twin || rank(other) <= rank(own), own.host,
            rank(other).first > rank(own).first ? "went ahead of a higher priority"
                                                : "went ahead of an equal that came first");
  }
}

void Referee::step_started(int host, const Start& start, const Znodes& truth) {
  const Plan& plan = *plans_.at(host);
  const Token token = std::stoll(lookup(start.environment, "ZKLOCK_TOKEN"));
  const TicketLife& hold = history_.tickets().at(token);
  Activity activity{{}, lookup(start.environment, "ZKLOCK_SLOT"), plans_.at(hold.host)->kind, token};
  activity.tickets = {judge_step_start(history_, host, plan, token, activity.slot, truth), hold.path};
  ++runs_;
  if (activity.tickets[0].empty()) return;
  require_room(host, plan.name(), activity);
  active_[host] = activity;
}

void Referee::started(int host, const Start& start, bool inherited, ServerTime clock, const Znodes& truth) {
  const Plan& plan = *plans_.at(host);
  if (plan.is_step()) return step_started(host, start, truth);
  Activity activity{{}, lookup(start.environment, "ZKLOCK_SLOT"), plan.kind};
  for (std::size_t i = 0; i < plan.names.size(); ++i) {
    const std::string& name = plan.names[i];
    const Token token = std::stoll(
        lookup(start.environment, i == 0 ? "ZKLOCK_TOKEN" : fmt::format("ZKLOCK_TOKEN_{}", i + 1)));
    require_room(host, name, activity);
    activity.tickets.push_back(ticket_of(host, name, token, truth));
    if (!activity.slot.empty()) require_slot(host, token, activity.slot);
    if (start.role == Role::command && plan.purpose == Purpose::run) unproven_[host].insert(token);
    if (used_.insert(token).second) require_first_in_rank(token);
    run_rules_.held(host, token);
    require(token >= last_exclusive_[name], host, "the token fell");
    if (plan.kind.mode == Mode::exclusive) last_exclusive_[name] = token;
  }
  if (start.role == Role::on_elect) {
    require(std::ranges::none_of(in_term_,
                                 [this](int other) { return plans_.at(other)->hooks.on_demote.has_value(); }),
            host, "on-elect before the last leader's on-demote");
    in_term_.insert(host);
  } else if (start.role == Role::on_demote) {
    require(!active_.contains(host) || !inherited, host, "on-demote beside the tree of a killed keeper");
    require(in_term_.erase(host) == 1 || inherited, host, "on-demote without on-elect");
  } else if (start.role == Role::command) {
    run_rules_.started(host, clock);
    ++runs_;
  }
  active_[host] = activity;
}

void Referee::crashed(int host) {
  active_.erase(host);
  in_term_.erase(host);
}

void Referee::durable_deleted(const Change& change, ServerTime clock, const Znodes& truth) {
  judge_deletion(history_, change, clock, truth);
  const TicketLife& ticket = history_.tickets().at(truth.all().at(change.path).stat.created_by);
  if (ticket.broken || !plans_.at(ticket.host)->keep_on_failure || !unproven_.contains(ticket.host)) return;
  const auto evicted = [&](Token token) {
    const TicketLife& each = history_.tickets().at(token);
    return each.stop || each.asked_through_companion;
  };
  require(std::ranges::any_of(unproven_.at(ticket.host), evicted), ticket.host, "released after a failure");
}

void Referee::changed(const Change& change, ServerTime clock, const Znodes& truth) {
  bool forced = false;
  if (!change.node && history_.steps().contains(change.path)) {
    forced = judge_step_deletion(history_, change, clock, truth);
  } else if (!change.node && truth.all().at(change.path).kind == NodeKind::durable_ticket) {
    durable_deleted(change, clock, truth);
  }
  if (parent_of(change.path) == "/z/state/receipts/a") judge_receipt(history_, change, plans_);
  judge_operators_change(history_, change, clock, truth);
  run_rules_.changed(change, clock);
  election_rules_.changed(change, truth);
  history_.changed(change);
  if (!change.node && parent_of(change.path).ends_with("/state/companions"))
    companion_gone_[change.path] = history_.now();
  if (change.node) return;
  std::erase_if(active_, [&](const auto& each) {
    const auto& [host, activity] = each;
    if (std::ranges::count(activity.tickets, change.path) == 0) return false;
    require(plans_.at(host)->continue_on_loss || forced, host, "the lock moved while its tree lived");
    // Its command may end before it can hear of that.
    if (!forced) unlocked_.insert(host);
    return true;
  });
}

void Referee::releases(int host) const {
  require(!active_.contains(host), host, "released while its tree lived");
}

void Referee::exited(int host, const Outcome& outcome, const Facts& facts) const {
  const Plan& plan = *plans_.at(host);
  require(!facts.broken || outcome.exit.code == 71, host, "hid its own failure");
  if (facts.broken) return;
  const bool ran = outcome.ending == Ending::ran;
  require(!ran || (facts.command_exit && facts.command_exit->shell_status() == outcome.exit.shell_status()),
          host, "gave another status than the command's");
  const bool ended_itself = facts.command_exit && facts.command_exit->signal == 0;
  if (plan.purpose == Purpose::lead) {
    require(!election_rules_.owes_demote(host) || outcome.exit.code == 71, host,
            "hid an on-demote that is owed");
    const bool refused = election_rules_.has_namesake(host) && !ran;
    return require(facts.signalled || refused || (ended_itself && !election_rules_.owes_demote(host)), host,
                   "a candidate gave up");
  }
  require(!facts.killed_with_command || outcome.ending == Ending::lost, host, "hid the death of its keeper");
  if (!plan.continue_on_loss || facts.keeper_killed) return;
  require(outcome.ending != Ending::lost || (plan.is_step() && !outcome.tally.token), host,
          "stopped in spite of --on-loss continue");
  require(!unlocked_.contains(host) || facts.warned, host, "went on without the lock, and in silence");
}

void Referee::finished(int host, const Outcome& outcome) {
  require(!active_.contains(host), host, "exited while its tree lived");
  require(in_term_.erase(host) == 0 || !plans_.at(host)->hooks.on_demote, host, "on-elect without on-demote");
  run_rules_.finished(host, outcome);
}

void Referee::require_tidy(int host, SessionId session, bool knows, const Znodes& truth) const {
  require(session == 0 || truth.ephemerals_of(session).empty(), host, "left a ticket behind");
  const auto node = truth.all().find(plans_.at(host)->layout.run_record("a"));
  const std::string id = std::to_string(host);
  if (!knows || node == truth.all().end() || run_rules_.ran(host)) return;
  require(read_runs(node->second.data, {})->last_run->id != id, host,
          "left the record of a run that never was");
}

void Referee::require_given_back(int host, const Facts& facts) const {
  const Plan& plan = *plans_.at(host);
  // Whatever may have kept it from knowing of a success.
  const bool in_doubt = facts.signalled || facts.keeper_killed || facts.front_killed || plan.max_time ||
                        plan.purpose == Purpose::lead || facts.lost ||
                        (facts.command_exit && facts.command_exit->code == 127);
  for (const auto& [token, ticket] : history_.tickets()) {
    if (ticket.host != host || !ticket.durable || !present(ticket)) continue;
    const bool adopted = ticket.durable->companion.find(
                             ticket.path.substr(ticket.path.find("zkl.") + 4, 16)) == std::string::npos;
    const bool failed = ticket.durable->state == HoldState::failed && plan.keep_on_failure &&
                        (unproven_.contains(host) || in_doubt);
    // That of an earlier term is not this keeper's.
    const bool older = plan.purpose == Purpose::lead && ticket.created < facts.stood_since;
    require(ticket.printed || adopted || ticket.had_steps || failed || older, host,
            "left a durable ticket behind");
  }
  for (const auto& [path, step] : history_.steps()) require(step.host != host, host, "left its step behind");
}

// As one would be that went with a handshake which was given up.
void Referee::require_no_stray(int host, SessionId session, const Znodes& truth) const {
  std::set<std::string_view> blocked;
  for (const auto& [token, ticket] : history_.tickets()) {
    if (ticket.host != host || !present(ticket) || ticket.durable) continue;
    const SessionId owner = truth.all().at(ticket.path).owner;
    if (!history_.actors.at(owner).known) blocked.insert(ticket.lock);
    require(
        owner != session || !blocked.contains(ticket.lock) || history_.now() - ticket.created < timeout / 8,
        host, "waits behind a ticket of its own");
  }
}

void Referee::require_in_touch(int host, const Znodes& truth) const {
  if (!active_.contains(host)) return;
  const auto durable = read_ticket(truth.all().at(active_.at(host).tickets[0]).data).durable;
  if (!durable || truth.all().contains(durable->companion)) return;
  // That of its last session may have lingered until just now.
  const auto gone = companion_gone_.find(durable->companion);
  require(history_.now() - (gone == companion_gone_.end() ? Moment() : gone->second) < timeout / 4, host,
          "a live keeper stays out of touch");
}

void Referee::require_progress(Moment now, Duration patience, const Znodes& truth) {
  std::map<std::string_view, int> heads;
  std::set<int> excused;
  for (const auto& [token, ticket] : history_.tickets()) {
    if (!present(ticket)) continue;
    // One that is out of touch is for others to delete.
    const bool gone_quiet = ticket.durable && !truth.all().contains(ticket.durable->companion);
    if (!heads.try_emplace(ticket.lock, ticket.host).second || used_.contains(token) || gone_quiet)
      excused.insert(ticket.host);
  }
  std::erase_if(idle_since_, [&](const auto& idle) {
    return std::ranges::none_of(heads, [&](const auto& head) { return head.second == idle.first; });
  });
  for (const auto& [lock, head] : heads) {
    if (excused.contains(head)) {
      idle_since_.erase(head);
    } else if (now - idle_since_.try_emplace(head, now).first->second > patience) {
      throw Violation(fmt::format("the holder of {} neither starts nor leaves", lock));
    }
  }
}

}  // namespace zklock::sim
