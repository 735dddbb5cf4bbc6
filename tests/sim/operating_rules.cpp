#include "operating_rules.h"

#include "durable_rules.h"
#include "plans.h"

namespace zklock::sim {

using namespace core;
using namespace std::chrono_literals;

namespace {

constexpr const char* term_of_a = "/z/state/terms/a";

// A container by itself is nothing.
bool belongs_to_a(const std::string& path, const Znode& node) {
  const std::string_view directory = parent_of(path);
  return path.starts_with("/z/state/") && node.kind != NodeKind::container &&
         (path.ends_with("/a") || directory.ends_with("/a") || parent_of(directory).ends_with("/a"));
}

bool has_any(const Znodes& truth) {
  return std::ranges::any_of(truth.all(),
                             [](const auto& each) { return belongs_to_a(each.first, each.second); });
}

void judge_dropping(const History& history, const History::Actor& actor, const std::string& path,
                    ServerTime clock, const Znode& node) {
  require(!actor.tidies->dry_run, "a dry run dropped something");
  require(node.stat.modified + actor.tidies->age <= clock, "tidied what was not old");
  require(path != term_of_a || read_term(node.data)->ended,
          "tidied a term that is owed a fence or a demotion");
  for (const auto& [token, ticket] : history.tickets()) {
    if (ticket.lock != "a" || !present(ticket)) continue;
    require(ticket.created >= actor.since, "tidied a lock that is in use");
    require(!path.starts_with(Layout{"", "/z"}.receipt("a", token)), "tidied the receipt of a hold");
  }
}

}  // namespace

void judge_operators_change(History& history, const Change& change, ServerTime clock, const Znodes& truth) {
  const auto actor = history.actors.find(change.by);
  const bool drops = !change.node && belongs_to_a(change.path, truth.all().at(change.path));
  if (drops) history.last_dropped = history.now();
  if (actor == history.actors.end()) return;
  require(!actor->second.examines || last_component(change.path).starts_with("doctor-"),
          "doctor changed something");
  // After that, release cannot tell of the loss, any more than after another release.
  if (drops && actor->second.forgets && parent_of(change.path) == "/z/state/receipts/a")
    ++history.tickets().at(std::stoll(std::string(last_component(change.path)))).releases;
  // It deletes a hold that has expired as any view does, and that has its own rules.
  const bool goes_with_ticket =
      change.path.starts_with("/z/state/slots/") || change.path.starts_with("/z/state/receipts/");
  if (drops && actor->second.tidies &&
      !(goes_with_ticket && history.last_ticket_deletion == std::pair(change.by, history.now())))
    judge_dropping(history, actor->second, change.path, clock, truth.all().at(change.path));
  if (!change.node && change.path.starts_with("/z/locks/"))
    history.last_ticket_deletion = {change.by, history.now()};
}

void judge_terms(const History& history, const std::vector<PastTerm>& terms, Moment from) {
  require(std::ranges::is_sorted(terms, std::greater(), &PastTerm::token), "history has terms out of order");
  for (const auto& [token, life] : history.terms()) {
    require(life.recorded >= from || life.forgotten != Moment::max() ||
                std::ranges::count(terms, token, &PastTerm::token) == 1,
            "history has lost a term");
  }
  for (const PastTerm& term : terms) {
    const TermLife& life = history.terms().at(term.token);
    const TicketLife& ticket = history.tickets().at(term.token);
    require(life.forgotten >= from && term.id == ticket.id && term.started == life.started,
            "history has a term that was not so");
    require(!term.finished || term.finished == life.finished, "history has a term that did not end then");
    require(term.state == "ended" ? life.ended != Moment::max() : life.ended >= from,
            "history is wrong about the end of a term");
    require(term.state != "going" || ticket.gone >= from || life.last_write >= from ||
                history.terms().rbegin()->second.recorded >= from,
            "history calls a term going that is over");
  }
}

void judge_evictions(const History& history, const std::vector<Eviction>& evictions, Moment from) {
  for (const Eviction& eviction : evictions) {
    const TicketLife& ticket = history.tickets().at(eviction.token);
    const auto is_behind_it = [&](const auto& each) {
      const auto& stop = each.second.stop;
      return stop && stop->request.by == eviction.request.by && stop->request.note == eviction.request.note &&
             stop->force == eviction.forced && stop->request.kind == StopKind::evict;
    };
    require(ticket.held != Moment::max() && std::ranges::any_of(history.actors, is_behind_it),
            "history has an eviction that nobody made");
  }
  for (const auto& [token, moment] : history.noted_evictions) {
    require(moment >= from || history.last_dropped >= history.tickets().at(token).created ||
                std::ranges::count(evictions, token, &Eviction::token) > 0,
            "history has lost an eviction");
  }
}

void judge_tidying(const History& history, const TidyPlan& plan, bool printed, Moment from) {
  require(!printed || plan.dry_run || history.last_dropped >= from, "printed a name that was not forgotten");
}

void require_listed(const Locks& locks, const Znodes& truth) {
  require(!has_any(truth) || locks.contains("a"), "status leaves out a lock of which something is stored");
}

void require_tidied(const Znodes& truth) {
  const auto term = truth.all().find(term_of_a);
  const bool is_owed = term != truth.all().end() && !read_term(term->second.data)->ended;
  require(is_owed || !truth.children("/z/locks/a").empty() || !has_any(truth),
          "tidying left something of an idle lock");
}

void judge_doctor(const Examination& examination, const Ward& ward) {
  const auto findings = diagnose(examination, {.timeout = timeout, .root = "/z"});
  const Verdict ensemble = std::ranges::find(findings, "ensemble", &Finding::name)->verdict;
  require(ensemble != (ward.has_stranger ? Verdict::ok : Verdict::failed),
          "doctor is wrong about the ensemble");
  const bool all_answered =
      std::ranges::all_of(examination.visits, [](const Visit& each) { return each.probe_lasted; });
  require(!all_answered || ensemble != Verdict::warning,
          "doctor cannot tell although all servers have answered");
  for (std::size_t i = 0; i < examination.visits.size(); ++i) {
    const Visit& visit = examination.visits[i];
    require(visit.succeeded() || !ward.mild, "a short outage made doctor fail a server");
    require(!visit.succeeded() || visit.timeout == timeout, "doctor is wrong about the session timeout");
    if (!visit.leader_ahead || (ward.has_stranger && i == 2)) continue;
    require(*visit.leader_ahead + visit.clock_doubt + 1ms >= ward.least_ahead &&
                *visit.leader_ahead - visit.clock_doubt <= ward.most_ahead + 1ms,
            "doctor is wrong about the clock");
  }
}

}  // namespace zklock::sim
