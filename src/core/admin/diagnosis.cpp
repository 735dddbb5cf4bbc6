#include "core/admin/diagnosis.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "core/runs/schedule.h"

namespace zklock::core {
namespace {

using namespace std::chrono_literals;
using Visits = std::vector<const Visit*>;

template <typename... Args>
Finding found(std::string name, Verdict verdict, fmt::format_string<Args...> text, Args&&... args) {
  return {std::move(name), verdict, fmt::format(text, std::forward<Args>(args)...)};
}

template <typename... Args>
Finding unknown(std::string name, fmt::format_string<Args...> text, Args&&... args) {
  return {std::move(name), Verdict::warning, "unknown: " + fmt::format(text, std::forward<Args>(args)...)};
}

// The names of those for which it holds, or nothing.
std::string servers_where(const Visits& visits, const std::function<bool(const Visit&)>& holds) {
  std::vector<std::string> names;
  for (const Visit* each : visits) {
    if (holds(*each)) names.push_back(each->server);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

Finding check_server(const Visit& visit) {
  const std::string name = "server " + visit.server;
  if (!visit.succeeded()) return {name, Verdict::failed, visit.outcome->message};
  const std::string facts =
      fmt::format("a round trip takes {}.{}ms, and it grants a session timeout of {}", visit.round_trip / 1ms,
                  visit.round_trip / 100us % 10, format_duration(visit.timeout));
  if (visit.round_trip <= visit.timeout / 10) return {name, Verdict::ok, facts};
  return found(name, Verdict::failed,
               "{}; no holder lives with less than ten round trips, so raise --session-timeout", facts);
}

Finding check_ensemble(const Examination& all, const Visits& listed) {
  const std::string apart =
      servers_where(listed, [&](const Visit& each) { return is_in_ensemble(all, each) == false; });
  if (!apart.empty()) {
    return found(
        "ensemble", Verdict::failed,
        "what is written through {} is not seen through {}, so each would admit a holder of its own; "
        "list only the servers of one ensemble",
        all.first_with_probe()->server, apart);
  }
  if (const auto names =
          servers_where(listed, [](const Visit& each) { return each.testimony.has_namesakes; });
      !names.empty())
    return unknown("ensemble",
                   "only one of the addresses of {} was tried; to check all, give --servers a name for each",
                   names);
  if (listed.size() == 1)
    return {"ensemble", Verdict::ok, "one server is listed, so no lock can be taken while that is down"};
  const std::string open =
      servers_where(listed, [&](const Visit& each) { return !is_in_ensemble(all, each); });
  if (open.empty()) return found("ensemble", Verdict::ok, "all {} servers belong to one", listed.size());
  return unknown(
      "ensemble",
      "whether {} belong to one; that takes an answer from each, and the permission to create a node",
      all.first_with_probe() != nullptr ? open + " and " + all.first_with_probe()->server : open);
}

Finding check_timeout(const Visits& visits, const Patient& patient) {
  const Visit& first = *visits.front();
  const std::string granted = format_duration(first.timeout);
  if (const auto others =
          servers_where(visits, [&](const Visit& each) { return each.timeout != first.timeout; });
      !others.empty()) {
    return found("session-timeout", Verdict::failed,
                 "{} grants {}, unlike {}; give all servers the same minSessionTimeout and maxSessionTimeout",
                 first.server, granted, others);
  }
  if (first.timeout == patient.timeout)
    return found("session-timeout", Verdict::ok, "{} is granted, as asked", granted);
  return found("session-timeout", Verdict::warning,
               "{} is granted, not {}; ask for that, or change the servers' {}SessionTimeout", granted,
               format_duration(patient.timeout), first.timeout < patient.timeout ? "max" : "min");
}

Duration longest_tick(const Visits& visits) {
  Duration tick{};
  for (const Visit* each : visits) tick = std::max(tick, each->testimony.tick.value_or(0s));
  return tick;
}

// Any of them may become the leader, whose tick counts.
Finding check_tick(const Visits& visits, Duration timeout) {
  const Duration tick = longest_tick(visits);
  if (timeout < 2 * tick) {
    return found(
        "tick", Verdict::failed,
        "the session timeout is under two ticks of {}, so a session may expire before its job is dead; "
        "raise --session-timeout, and minSessionTimeout",
        format_duration(tick));
  }
  const std::string silent = servers_where(visits, [](const Visit& each) { return !each.testimony.tick; });
  if (silent.empty())
    return found("tick", Verdict::ok, "the session timeout is at least two ticks of {}",
                 format_duration(tick));
  return unknown(
      "tick",
      "the session timeout must be at least two ticks, as it is unless minSessionTimeout was lowered; "
      "to have that checked, add conf to 4lw.commands.whitelist on {}",
      silent);
}

Verdict judge_skew(Duration skew) {
  if (std::chrono::abs(skew) > clock_tolerance) return Verdict::failed;
  return std::chrono::abs(skew) > 1s ? Verdict::warning : Verdict::ok;
}

std::string describe_skew(Duration ahead) {
  return format_duration(std::chrono::round<std::chrono::milliseconds>(std::chrono::abs(ahead))) +
         (ahead < 0s ? " behind" : " ahead of");
}

std::optional<Duration> own_clock_ahead(const Examination& all, const Visit& visit) {
  if (!visit.testimony.accepted) return std::nullopt;
  return all.ahead(*visit.testimony.accepted, visit.dialed, visit.connected);
}

// Only the leader of an ensemble puts times into nodes.
Finding check_clock(const Visits& visits) {
  std::optional<Duration> worst;
  for (const Visit* each : visits) {
    if (!each->leader_ahead || each->clock_doubt > 500ms) continue;
    if (!worst || std::chrono::abs(*each->leader_ahead) > std::chrono::abs(*worst))
      worst = each->leader_ahead;
  }
  if (!worst)
    return unknown("clock", "ZooKeeper's time shows only in a node that we may create, and within a second");
  const Verdict verdict = judge_skew(*worst);
  return found("clock", verdict, "ZooKeeper's is {} this host's{}", describe_skew(*worst),
               verdict == Verdict::ok ? "" : ", and --every goes by both; set them by NTP");
}

// A hold under --persist expires early by as much, when a server that is ahead takes the lead.
Finding check_server_clocks(const Examination& all, const Visits& visits) {
  std::multimap<Duration, std::string> known;
  std::vector<std::string> each_one;
  for (const Visit* each : visits) {
    const auto ahead = own_clock_ahead(all, *each);
    if (ahead) known.emplace(*ahead, each->server);
    if (ahead) each_one.push_back(fmt::format("{} is {} this host", each->server, describe_skew(*ahead)));
  }
  const Duration spread = known.empty() ? 0s : known.rbegin()->first - known.begin()->first;
  if (const Verdict verdict = judge_skew(spread); verdict != Verdict::ok) {
    return found("server-clocks", verdict,
                 "{} is {} {}, and holds under --persist could expire early by as much; set them by NTP",
                 known.rbegin()->second, describe_skew(spread), known.begin()->second);
  }
  const std::string silent =
      servers_where(visits, [](const Visit& each) { return !each.testimony.accepted; });
  if (silent.empty()) return found("server-clocks", Verdict::ok, "they agree: {}", fmt::join(each_one, ", "));
  return unknown("server-clocks",
                 "only their leader's shows in nodes; to have the others checked, add cons to "
                 "4lw.commands.whitelist on {}",
                 silent);
}

// docs/safety.md has the reckoning. An election alone can take a second or two.
Finding check_outage(Duration timeout, Duration round_trip, const Patient& patient) {
  const Duration survived = timeout * 2 / 5 - (13 + 3 * patient.slow_handshakes) * round_trip;
  const std::string fact = survived > 0s ? "a job survives an outage of " + format_duration(survived)
                                         : "a job may survive no outage";
  if (survived >= 2s) return {"outage", Verdict::ok, fact};
  return found("outage", Verdict::warning,
               "{}, and an election of the servers can take longer; raise --session-timeout", fact);
}

Finding check_dead_host(const Visits& visits, Duration timeout) {
  const bool known =
      std::ranges::all_of(visits, [](const Visit* each) { return each->testimony.tick.has_value(); });
  return found("dead-host", Verdict::ok, "its locks are free within {}{}, unless they have --persist",
               format_duration(timeout + (known ? longest_tick(visits) : 0s)), known ? "" : " and one tick");
}

Finding check_permission(const Examination& all, const Patient& patient) {
  if (all.cannot_create) return {"permission", Verdict::failed, all.cannot_create->message};
  if (!all.has_access) return unknown("permission", "the connection was lost; try again");
  return found("permission", Verdict::ok, "we may create nodes under {}", quote(patient.root));
}

bool lets_anybody_write(const std::vector<std::string>& entries) {
  constexpr std::string_view anybody = "world:anyone:";
  return std::ranges::any_of(entries, [&](const std::string& entry) {
    return entry.starts_with(anybody) && entry.find_first_of("cdwa", anybody.size()) != std::string::npos;
  });
}

Finding check_exposure(const Examination& all, const Patient& patient) {
  std::string open = lets_anybody_write(entries_of(patient.acl)) ? "the nodes that we create" : "";
  for (const auto& [path, acl] : all.acls) {
    if (!acl || !lets_anybody_write(*acl)) continue;
    open = quote(path);
    break;
  }
  if (!open.empty()) {
    return found("exposure", Verdict::warning,
                 "anybody who can reach ZooKeeper may change {}, and so take or break locks; "
                 "unless all those are trusted, use --auth-file, --sasl or --acl, and a new --root",
                 open);
  }
  for (const auto& [path, acl] : all.acls) {
    if (!acl) return unknown("exposure", "we may not read the ACL of {}", quote(path));
  }
  if (!all.has_access) return unknown("exposure", "the connection was lost; try again");
  return found("exposure", Verdict::ok, "only those whom an ACL names may change {}", quote(patient.root));
}

Finding check_versions(const Examination& all, const Patient& patient) {
  std::vector<std::string> others;
  for (const auto& [version, hosts] : all.versions) {
    if (version == patient.version) continue;
    others.push_back(fmt::format("{} on {}{}", version.empty() ? "one before 0.3.0" : printable(version),
                                 printable(*hosts.begin()),
                                 hosts.size() > 1 ? fmt::format(" and {} more", hosts.size() - 1) : ""));
  }
  if (!others.empty()) {
    return found("versions", Verdict::warning,
                 "this is {}, and callers run {}; they exclude each other, but see the changelog, and "
                 "upgrade the older",
                 patient.version, fmt::join(others, ", "));
  }
  if (!all.has_callers) return unknown("versions", "not all callers could be read");
  if (all.versions.empty())
    return found("versions", Verdict::ok, "this is {}, and no caller is present", patient.version);
  return found("versions", Verdict::ok, "all present callers run {}", patient.version);
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  if (verdict == Verdict::ok) return "ok";
  return verdict == Verdict::warning ? "warning" : "failed";
}

std::vector<Finding> diagnose(const Examination& all, const Patient& patient) {
  std::vector<Finding> findings;
  Visits listed;
  Visits visits;
  Duration shortest = forever;
  Duration longest{};
  Duration round_trip{};
  for (const Visit& each : all.visits) {
    findings.push_back(check_server(each));
    listed.push_back(&each);
    if (!each.succeeded()) continue;
    visits.push_back(&each);
    shortest = std::min(shortest, each.timeout);
    longest = std::max(longest, each.timeout);
    round_trip = std::max(round_trip, each.round_trip);
  }
  if (visits.empty()) {
    findings.push_back(
        unknown("ensemble", "no server has let us in, so nothing else of ZooKeeper was checked"));
    return findings;
  }
  const std::string missing = servers_where(listed, [](const Visit& each) { return !each.succeeded(); });
  const auto of_all = [&](const Finding& finding) {
    if (missing.empty() || finding.verdict != Verdict::ok) return finding;
    return unknown(finding.name, "{} could not be asked; for the others, {}", missing, finding.detail);
  };
  findings.insert(findings.end(), {check_ensemble(all, listed), of_all(check_timeout(visits, patient)),
                                   of_all(check_tick(visits, shortest)), check_clock(visits)});
  if (listed.size() > 1) findings.push_back(of_all(check_server_clocks(all, visits)));
  findings.insert(findings.end(), {check_outage(shortest, round_trip, patient),
                                   check_dead_host(visits, longest), check_permission(all, patient),
                                   check_exposure(all, patient), check_versions(all, patient)});
  return findings;
}

Ending conclude(const Examination& all, const std::vector<Finding>& findings) {
  const auto is_silent = [](const Visit& each) {
    return !each.succeeded() && each.outcome->ending == Ending::unreachable;
  };
  if (!all.visits.empty() && std::ranges::all_of(all.visits, is_silent)) return Ending::unreachable;
  return std::ranges::count(findings, Verdict::failed, &Finding::verdict) > 0 ? Ending::misconfigured
                                                                              : Ending::done;
}

}  // namespace zklock::core
