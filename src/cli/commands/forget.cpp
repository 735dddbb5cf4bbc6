// zklock forget
#include "cli/commands/commands.h"
#include "cli/settings/connection.h"
#include "core/admin/commands.h"
#include "supervise/admin_loop.h"

namespace zklock::cli {

core::Outcome forget_command(const Settings& settings) {
  const std::string name = settings.only_name();
  const auto key = settings.text("once", core::longest_name);
  const Connection connection(settings);
  core::Admin admin(connection.admin_plan(), [&](auto& context) { return core::forget(context, name, key); });
  return supervise::run_admin(admin, connection.endpoint, settings.verbosity());
}

}  // namespace zklock::cli
