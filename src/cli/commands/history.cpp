// zklock history
#include "cli/commands/commands.h"
#include "cli/output/json.h"
#include "cli/output/table.h"
#include "cli/settings/connection.h"
#include "os/host.h"
#include "os/zone.h"
#include "supervise/admin_loop.h"
#include "supervise/printer.h"

namespace zklock::cli {

core::Outcome history_command(const Settings& settings) {
  const std::string name = settings.only_name();
  const Connection connection(settings);
  core::LockHistory found;
  core::Admin admin(connection.admin_plan(),
                    [&](auto& context) { return core::history(context, name, os::utc_offset, found); });
  return supervise::run_admin(admin, connection.endpoint, settings.verbosity(), [&] {
    supervise::print(settings.has("json") ? history_json(name, found)
                                          : history_table(name, found, os::time_of_day()));
  });
}

}  // namespace zklock::cli
