// zklock leader
#include "cli/commands/commands.h"
#include "cli/commands/setup.h"
#include "supervise/front.h"

namespace zklock::cli {

core::Outcome leader_command(const Settings& settings) {
  supervise::Setup setup = make_setup(settings, core::Purpose::lead);
  core::Hooks& hooks = setup.plan.hooks;
  hooks.on_elect = settings.text("on-elect", SIZE_MAX);
  hooks.on_demote = settings.text("on-demote", SIZE_MAX);
  hooks.on_follow = settings.text("on-follow", SIZE_MAX);
  hooks.check = settings.text("check", SIZE_MAX);
  hooks.timeout = settings.positive_duration("hook-timeout").value_or(hooks.timeout);
  hooks.check_interval = settings.positive_duration("check-interval").value_or(hooks.check_interval);
  if (settings.get("check-interval", "").source == Source::flag && !hooks.check) {
    throw Refusal("cannot use --check-interval without --check");
  }
  // What a term started ends with it.
  setup.plan.leftovers = core::Leftovers::kill;
  if (!settings.has("connect-timeout")) setup.plan.connect_timeout.reset();
  return supervise::run_front(setup);
}

}  // namespace zklock::cli
