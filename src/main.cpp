// Parses, dispatches, and turns errors into exit statuses.
#include <exception>

#include "cli/commands.h"
#include "cli/config.h"
#include "cli/parse.h"
#include "os/fd.h"
#include "os/signals.h"
#include "supervise/runner.h"

namespace {

using namespace zklock;

core::Exit dispatch(cli::Settings settings) {
  if (settings.has("help") || settings.has("version")) return cli::help_command(settings);
  cli::add_environment_and_files(settings);
  switch (settings.command) {
    case cli::leader: return cli::leader_command(settings);
    case cli::status: return cli::status_command(settings);
    case cli::check: return cli::check_command(settings);
    case cli::evict: return cli::evict_command(settings);
    case cli::acquire: return cli::acquire_command(settings);
    case cli::release: return cli::release_command(settings);
    default: return cli::run_command(settings);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    os::reserve_standard_descriptors();
    const core::Exit exit = dispatch(cli::parse_command_line({argv + 1, argv + argc}));
    if (exit.signal != 0) os::die_of(exit.signal);
    return exit.shell_status();
  } catch (const cli::Refusal& refusal) {
    supervise::complain(refusal.what());
    return core::exit_code(refusal.ending());
  } catch (const std::exception& error) {
    supervise::complain(error.what());
    return core::exit_code(core::Ending::system_error);
  }
}
