// zklock evict, and zklock release, which asks the same of a holder that acquire left.
#include "core/admin/evict.h"
#include "cli/commands/commands.h"
#include "cli/settings/connection.h"
#include "os/host.h"
#include "supervise/admin_loop.h"

namespace zklock::cli {
namespace {

core::Exit dismiss(const Settings& settings, core::StopKind kind) {
  core::DismissalPlan plan{settings.only_name(),
                           settings.number("token", 0, INT64_MAX),
                           {kind, os::user_name() + '@' + os::host_name()},
                           settings.has("force"),
                           settings.duration("wait")};
  const Connection connection(settings);
  core::Dismissal dismissal(connection.errand_plan(), std::move(plan));
  return {supervise::run_errand(dismissal, connection.endpoint, settings.verbosity())};
}

}  // namespace

core::Exit evict_command(const Settings& settings) { return dismiss(settings, core::StopKind::evict); }

core::Exit release_command(const Settings& settings) {
  if (!settings.has("token"))
    throw Refusal("cannot release without --token: give the one that acquire printed");
  return dismiss(settings, core::StopKind::release);
}

}  // namespace zklock::cli
