// Parses, dispatches, and turns errors into exit statuses.
#include <cstdlib>
#include <exception>
#include <optional>

#include "cli/commands/commands.h"
#include "cli/settings/config.h"
#include "cli/settings/settings.h"
#include "os/fd.h"
#include "os/library.h"
#include "os/process/process.h"
#include "os/signals.h"
#include "supervise/event_log.h"
#include "supervise/printer.h"

namespace {

using namespace zklock;

core::Outcome dispatch(const cli::Settings& settings, const cli::Report& report) {
  switch (settings.command) {
    case cli::leader: return cli::leader_command(settings);
    case cli::status: return cli::status_command(settings);
    case cli::check: return cli::check_command(settings);
    case cli::evict: return cli::evict_command(settings);
    case cli::acquire: return cli::acquire_command(settings, report);
    case cli::release: return cli::release_command(settings);
    case cli::history: return cli::history_command(settings);
    case cli::forget: return cli::forget_command(settings);
    default: return cli::run_command(settings, report);
  }
}

core::Outcome run(const std::vector<std::string>& arguments) {
  cli::Settings settings;
  std::optional<cli::Report> report;
  try {
    os::reserve_standard_descriptors();
    settings = cli::parse_command_line(arguments);
    if (settings.has("help") || settings.has("version")) return cli::help_command(settings);
    if (settings.command == cli::doctor) return cli::doctor_command(settings);
    report.emplace(settings);
    cli::add_environment_and_files(settings);
    cli::refuse_conflicts(settings);
    return dispatch(settings, *report);
  } catch (const std::exception& error) {
    const auto* refusal = dynamic_cast<const cli::Refusal*>(&error);
    core::Outcome outcome =
        refusal != nullptr ? refusal->outcome() : core::Outcome{core::Ending::system_error, error.what()};
    supervise::complain(outcome.message);
    if (report) report->write(outcome);
    return outcome;
  }
}

}  // namespace

int main(int argc, char** argv) {
  os::confine_name_services();
  os::remember_command_line(argc, argv);
  const core::Exit exit = run({argv + 1, argv + argc}).exit;
  supervise::event_log().finish();
  supervise::printer().finish();
  if (exit.signal != 0) os::die_of(exit.signal);
  // A thread may still be waiting inside a library, whose destructors must not run under it.
  std::_Exit(exit.shell_status());
}
