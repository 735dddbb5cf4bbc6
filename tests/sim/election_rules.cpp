#include "election_rules.h"

#include "durable_rules.h"

namespace zklock::sim {

using namespace core;

std::string lookup(const Environment& environment, const std::string& name) {
  const auto found = std::ranges::find(environment, name, &Environment::value_type::first);
  return found == environment.end() ? "" : found->second;
}

void ElectionRules::term_record_changed(const Change& change, const Znodes& truth) {
  const TermRecord term = *read_term(change.node ? change.node->data : truth.all().at(change.path).data);
  const TicketLife& ticket = history_.tickets().at(term.token);
  if (change.node) {
    const Candidate& candidate = candidates_.at(ticket.host);
    const std::string& machine = *candidate.plan->info.machine;
    if (term.failed) {
      if (unclean_.contains(machine)) unclean_[machine].failure_heard = true;
      return;
    }
    // Where neither has a fence, and no failure was heard of, nobody can know more.
    if (!term.ended && !candidate.plan->hooks.fence)
      std::erase_if(unclean_,
                    [](const auto& each) { return !each.second.wants_fence && !each.second.failure_heard; });
    // One without on-demote has nothing that could clear up after an earlier term.
    if (term.ended && !candidate.plan->hooks.on_demote && begun_.contains(term.token) &&
        !candidate.was_unclean)
      unclean_.erase(machine);
    return;
  }
  require(!present(ticket) || at_rest(ticket), "forgot a term that was going");
  unclean_.clear();
}

void ElectionRules::changed(const Change& change, const Znodes& truth) {
  if (change.path == "/z/state/terms/a") return term_record_changed(change, truth);
  if (!change.node || parent_of(change.path) != "/z/locks/a") return;
  const auto candidate = read_ticket(change.node->data).candidate;
  require(!candidate || candidate->phase != Phase::ready || ready_.contains(change.node->stat.created_by),
          "a leader calls itself ready before on-elect has succeeded");
}

void ElectionRules::require_best(int host, Token token, const Znodes& truth) const {
  const TicketLife& own = history_.tickets().at(token);
  if (!own.candidate || own.chosen != Moment::max()) return;
  const auto turns_passed = std::ranges::count_if(history_.tickets(), [&](const auto& each) {
    return each.second.host == host && each.second.held < own.created && !opened_.contains(each.first);
  });
  for (const auto& [other_token, other] : history_.tickets()) {
    if (!other.candidate || !present(other) || other.stop || other.created >= own.held) continue;
    if (other.durable && !truth.all().contains(other.durable->companion)) continue;
    require(!other.candidate->chosen || other.chosen >= own.held, "another leads in place of the chosen one");
    const int lead = other.candidate->priority - own.candidate->priority;
    require(turns_passed >= 4 || lead < 0 || (lead == 0 && other.arrival >= own.arrival),
            "a better candidate was passed over");
  }
}

void ElectionRules::require_last_term_over(const Candidate& candidate) const {
  for (const auto& [machine, term] : unclean_) {
    require(!term.failure_heard, "a term began while an on-demote was owed");
    require(machine == candidate.plan->info.machine || !(term.wants_fence || candidate.plan->hooks.fence),
            "a term began without a fence after an unclean one");
  }
}

void ElectionRules::require_failure_recorded(int host, const Znodes& truth) const {
  const Candidate& candidate = candidates_.at(host);
  const auto node = truth.all().find("/z/state/terms/a");
  if (!candidate.demote_failed || node == truth.all().end()) return;
  const TermRecord term = *read_term(node->second.data);
  require(term.token != candidate.token || term.failed, "a failed on-demote was not recorded");
}

bool ElectionRules::has_namesake(int host) const {
  const Plan& own = *candidates_.at(host).plan;
  return own.hooks.fence && std::ranges::any_of(candidates_, [&](const auto& each) {
           const Plan& other = *each.second.plan;
           return other.hooks.fence && other.info.id == own.info.id && other.info.machine != own.info.machine;
         });
}

void ElectionRules::started(int host, const Start& start, const Znodes& truth) {
  Candidate& candidate = candidates_.at(host);
  const Plan& plan = *candidate.plan;
  if (start.role == Role::command || start.role == Role::check || start.role == Role::demote_again) return;
  const Token token = std::stoll(lookup(start.environment, "ZKLOCK_TOKEN"));
  const TicketLife& ticket = history_.tickets().at(token);
  if (start.role == Role::on_follow) {
    require(!ticket.candidate || begun_.contains(token), "followed one that was never elected");
    require(lookup(start.environment, "ZKLOCK_FORMER_SELF").empty() ==
                (plan_of(token).info.machine != plan.info.machine),
            "on-follow is wrong about a former self");
    candidate.following = token;
    return;
  }
  if (start.role == Role::on_demote) {
    require(lookup(start.environment, "ZKLOCK_REASON") != "unhealthy" ||
                candidate.most_failures >= plan.hooks.check_fall,
            "stepped down after too few failed checks");
    return;
  }
  require(!candidate.demote_failed, "stood while its on-demote was owed");
  candidate.token = token;
  if (opened_.insert(token).second) require_best(host, token, truth);
  require(!plan.hooks.check || candidate.most_passes >= plan.hooks.check_rise, "stood after too few checks");
  if (start.role == Role::fence) {
    const Token previous = std::stoll(lookup(start.environment, "ZKLOCK_PREVIOUS_TOKEN"));
    candidate.fencing = *plan_of(previous).info.machine;
    require(history_.tickets().at(previous).id == lookup(start.environment, "ZKLOCK_PREVIOUS_ID") &&
                candidate.fencing != plan.info.machine,
            "fenced the wrong candidate");
    return require(fences_expected_, "fenced a term that ended in order");
  }
  require_last_term_over(candidate);
  begun_.insert(token);
  candidate.was_unclean = !unclean_.insert({*plan.info.machine, {plan.hooks.fence.has_value()}}).second;
}

void ElectionRules::ended(int host, Role role, bool success) {
  Candidate& candidate = candidates_.at(host);
  if (role == Role::on_follow) candidate.follow_failed = !success;
  if (role == Role::check) {
    candidate.streak = success ? std::max(candidate.streak, 0) + 1 : std::min(candidate.streak, 0) - 1;
    candidate.most_passes = std::max(candidate.most_passes, candidate.streak);
    candidate.most_failures = std::max(candidate.most_failures, -candidate.streak);
  }
  const bool demotes = role == Role::on_demote || role == Role::demote_again;
  if (demotes) candidate.demote_failed = !success;
  if (!success) return;
  if (role == Role::fence) unclean_.erase(candidate.fencing);
  if (role == Role::on_elect) ready_.insert(candidate.token);
  if (demotes) unclean_.erase(*candidate.plan->info.machine);
}

bool ElectionRules::owes_follow(int host) const {
  const Candidate& candidate = candidates_.at(host);
  return candidate.follow_failed && present(history_.tickets().at(candidate.following));
}

}  // namespace zklock::sim
