// zklock evict, and zklock release, which asks the same of a holder that acquire left.
#include "cli/commands/commands.h"
#include "cli/output/log.h"
#include "cli/settings/connection.h"
#include "core/admin/commands.h"
#include "os/host.h"

namespace zklock::cli {
namespace {

void note_enclosing_hook(core::StopPlan& plan) {
  const auto reason = os::variable("ZKLOCK_REASON");
  if (!reason || os::variable("ZKLOCK_NAME") != plan.name) return;
  if (reason == "following") {
    plan.in_on_follow_of = os::variable("ZKLOCK_ID");
  } else if (const auto token = parse_number(os::variable("ZKLOCK_TOKEN").value_or(""), 0, INT64_MAX)) {
    plan.in_hook_of_term = *token;
  }
}

core::Outcome stop_holder(const Settings& settings, core::StopKind kind) {
  core::StopPlan plan{settings.only_name(),
                      settings.number("token", 0, INT64_MAX),
                      {kind, os::user_name() + '@' + os::host_name(), settings.note()},
                      settings.has("force"),
                      settings.owner()};
  note_enclosing_hook(plan);
  const auto heir = settings.text("to", core::longest_name);
  const auto command = kind == core::StopKind::evict ? core::evict : core::release;
  open_log(settings);
  return administer(settings, [&](auto& context) {
    return heir ? core::hand_over(context, plan, *heir) : command(context, plan);
  });
}

}  // namespace

core::Outcome evict_command(const Settings& settings) { return stop_holder(settings, core::StopKind::evict); }

core::Outcome release_command(const Settings& settings) {
  if (!settings.has("token") && !settings.has("owner"))
    throw Refusal(
        "cannot release without --token or --owner: give the one that acquire printed, or was given");
  return stop_holder(settings, core::StopKind::release);
}

}  // namespace zklock::cli
