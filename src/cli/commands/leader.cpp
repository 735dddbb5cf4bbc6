// zklock leader
#include "cli/commands/commands.h"
#include "os/host.h"
#include "supervise/front.h"

namespace zklock::cli {
namespace {

core::Hooks read_hooks(const Settings& settings) {
  constexpr int most_results = 1000;
  core::Hooks hooks;
  hooks.on_elect = settings.text("on-elect", SIZE_MAX);
  hooks.on_demote = settings.text("on-demote", SIZE_MAX);
  hooks.on_follow = settings.text("on-follow", SIZE_MAX);
  hooks.check = settings.text("check", SIZE_MAX);
  hooks.fence = settings.text("fence", SIZE_MAX);
  hooks.timeout = settings.positive_duration("hook-timeout").value_or(hooks.timeout);
  hooks.check_interval = settings.positive_duration("check-interval").value_or(hooks.check_interval);
  hooks.check_timeout = settings.positive_duration("check-timeout");
  hooks.check_fall =
      static_cast<int>(settings.number("check-fall", 1, most_results).value_or(hooks.check_fall));
  hooks.check_rise =
      static_cast<int>(settings.number("check-rise", 1, most_results).value_or(hooks.check_rise));
  return hooks;
}

}  // namespace

core::Outcome leader_command(const Settings& settings) {
  supervise::Setup setup = make_setup(settings, core::Purpose::lead);
  core::Plan& plan = setup.plan;
  plan.hooks = read_hooks(settings);
  plan.info.fences = plan.hooks.fence.has_value();
  plan.info.machine = core::digest_of(os::machine_identity());
  if (plan.amends_ticket) plan.info.candidate = {plan.priority};
  // What a term started ends with it.
  plan.leftovers = core::Leftovers::kill;
  if (!plan.connect_timeout_is_set) plan.connect_timeout.reset();
  return supervise::run_front(setup);
}

}  // namespace zklock::cli
