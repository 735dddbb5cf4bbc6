// zklock history
#include "cli/commands/commands.h"
#include "cli/output/formats.h"
#include "cli/settings/connection.h"
#include "os/host.h"
#include "os/zone.h"
#include "supervise/printer.h"

namespace zklock::cli {

core::Outcome history_command(const Settings& settings) {
  const std::string name = settings.only_name();
  core::LockHistory found;
  const auto read = [&](auto& context) { return core::history(context, name, os::utc_offset, found); };
  return administer(settings, read, [&] {
    supervise::print(settings.has("json") ? history_json(name, found)
                                          : history_table(name, found, os::time_of_day()));
  });
}

}  // namespace zklock::cli
