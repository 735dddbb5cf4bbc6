// zklock doctor
#include <fmt/ranges.h>

#include "cli/commands/commands.h"
#include "cli/commands/host_checks.h"
#include "cli/output/formats.h"
#include "cli/settings/config.h"
#include "cli/settings/connection.h"
#include "os/host.h"
#include "supervise/admin_loop.h"
#include "supervise/printer.h"
#include "zk/four_letters.h"

namespace zklock::cli {
namespace {

using core::Finding;
using core::Verdict;

// Returns who we were to a server that let us in.
std::optional<core::Identity> visit_servers(const Connection& to, bool verbose, core::Examination& exam) {
  std::optional<core::Identity> identity;
  std::deque<supervise::Errand> errands;
  exam = {zk::now(), os::time_of_day(), std::vector<core::Visit>(to.endpoint.servers.size())};
  for (std::size_t i = 0; i < exam.visits.size(); ++i) {
    core::Visit& visit = exam.visits[i];
    visit.server = to.session.servers[i];
    zk::Endpoint endpoint = to.endpoint;
    endpoint.servers = {to.endpoint.servers[i]};
    // The others have to wait for one that is down.
    const core::AdminPlan plan{{.servers = {visit.server},
                                .timeout = to.session.timeout,
                                .seed = os::random_number(),
                                .eager = false},
                               to.connect_timeout_is_set ? to.connect_timeout : std::chrono::seconds(3),
                               to.layout};
    supervise::Errand& errand = errands.emplace_back(
        plan, [&exam, i](auto& context) { return core::examine(context, exam, i); }, endpoint);
    if (verbose) errand.verbosity = core::Level::detail;
    errand.end = [&visit](const core::Outcome& outcome) { visit.outcome = outcome; };
    errand.publish = [&visit, &errand, &identity] {
      visit.testimony = zk::question_server(errand.endpoint, errand.link);
      identity = errand.link.identity();
    };
  }
  supervise::run_errands(errands);
  return identity;
}

std::vector<Finding> check_connection(const Settings& settings, core::Examination& exam) {
  const Connection to(settings);
  const zk::Endpoint& endpoint = to.endpoint;
  std::vector<Finding> findings;
  findings.reserve(to.origins.size());
  for (const auto& [key, value] : to.origins) findings.push_back({"setting " + key, Verdict::ok, value});
  if (const auto expiry = endpoint.tls ? endpoint.tls->expiry() : std::nullopt)
    findings.push_back(check_certificate(*expiry));
  const auto identity = visit_servers(to, settings.has("verbose"), exam);
  const std::string root = to.layout.chroot + to.layout.root;
  const core::Patient patient{to.session.timeout, (endpoint.tls ? 1 : 0) + (endpoint.sasl ? 1 : 0),
                              root.empty() ? "/" : root, endpoint.access.own(), ZKLOCK_VERSION};
  for (Finding& each : core::diagnose(exam, patient)) {
    if (each.name == "permission" && identity)
      findings.push_back({"identity", Verdict::ok, "we are " + describe(*identity)});
    findings.push_back(std::move(each));
  }
  return findings;
}

}  // namespace

core::Outcome doctor_command(Settings settings) {
  std::vector<Finding> findings;
  core::Examination exam;
  try {
    refuse_conflicts(settings);
    add_environment_and_files(settings);
    findings = check_host(settings);
    std::ranges::move(check_connection(settings, exam), std::back_inserter(findings));
  } catch (const Refusal& refusal) {
    if (refusal.outcome().ending == core::Ending::misuse) throw;
    findings.push_back({"settings", Verdict::failed, refusal.what()});
  }
  const core::Ending ending = core::conclude(exam, findings);
  if (settings.has("quiet") && !settings.has("json"))
    std::erase_if(findings, [](const Finding& each) { return each.verdict != Verdict::failed; });
  supervise::print(settings.has("json") ? findings_json(findings) : findings_table(findings));
  return {ending};
}

}  // namespace zklock::cli
