// zklock acquire
#include <fmt/format.h>
#include <unistd.h>

#include <system_error>

#include "cli/commands/commands.h"
#include "os/process/child.h"
#include "supervise/front.h"

namespace zklock::cli {

core::Outcome acquire_command(const Settings& settings, const Report& report) {
  supervise::Setup setup = make_setup(settings, core::Purpose::acquire);
  const auto pid = settings.number("pid", 1, INT32_MAX);
  if (!pid && !setup.plan.max_time && !setup.plan.persist) {
    throw Refusal(
        "cannot acquire a lock with no end: add --pid $$ to let go when the shell ends, --max-time, or "
        "--persist");
  }
  if (pid == getpid()) {
    settings.find("pid")->refuse(
        "that is zklock's own pid, which $BASHPID gives inside $(...); use $$, or save $BASHPID first");
  }
  try {
    if (pid) setup.pid_watch = os::watch_process(static_cast<pid_t>(*pid));
  } catch (const std::system_error& error) {
    settings.find("pid")->refuse(error.code().message() + "; name a process that is running on this host");
  }
  // This process is about to end, so status shows the one that the hold stands for.
  setup.plan.info.pid = pid;
  setup.plan.info.program = "acquire";
  setup.plan.info.detached = true;
  setup.plan.schedule.force = settings.has("force");
  setup.print_token = [](const core::Outcome& outcome) {
    return os::write_all(STDOUT_FILENO, fmt::format("{}\n", *outcome.tally.token));
  };
  core::Outcome outcome = supervise::run_front(setup);
  report.write(outcome, setup.plan.slots);
  return outcome;
}

}  // namespace zklock::cli
