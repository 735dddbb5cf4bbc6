// zklock -n NAME -- COMMAND
#include "cli/commands/commands.h"
#include "supervise/front.h"

namespace zklock::cli {

core::Outcome run_command(const Settings& settings, const Report& report) {
  if (settings.names.empty() && !settings.words && !settings.has("command")) {
    throw Refusal("cannot tell what to do: write zklock -n NAME -- COMMAND, or see zklock --help");
  }
  supervise::Setup setup = make_setup(settings, core::Purpose::run);
  core::Plan& plan = setup.plan;
  if (!plan.has_command) throw Refusal("cannot tell what to run: put the command after --, or give it to -c");
  plan.leftovers =
      static_cast<core::Leftovers>(settings.choice("leftovers", {"leave-daemons", "leave", "wait", "kill"}));
  plan.schedule = read_schedule(settings);
  core::Outcome outcome = supervise::run_front(setup);
  report.write(outcome, plan.slots);
  return outcome;
}

}  // namespace zklock::cli
