// zklock -n NAME -- COMMAND
#include "cli/commands/commands.h"
#include "cli/commands/setup.h"
#include "os/host.h"
#include "supervise/front.h"

namespace zklock::cli {
namespace {

core::Schedule read_schedule(const Settings& settings) {
  core::Schedule schedule{.min_interval = settings.duration("min-interval"),
                          .once = settings.text("once", core::longest_name),
                          .retry_failed = settings.has("retry-failed") || settings.has("attempts"),
                          .attempts = settings.number("attempts", 1, core::kept_runs),
                          .force = settings.has("force"),
                          .record = settings.has("record") || settings.has("force"),
                          .called = os::time_of_day()};
  if (const Setting* every = settings.find("every"))
    schedule.period = period_at(schedule.called, every->accept(parse_period(every->text)), os::utc_offset);
  return schedule;
}

}  // namespace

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
