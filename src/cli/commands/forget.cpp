// zklock forget
#include "cli/commands/commands.h"
#include "cli/settings/connection.h"
#include "core/admin/commands.h"

namespace zklock::cli {

core::Outcome forget_command(const Settings& settings) {
  const std::string name = settings.only_name();
  const auto key = settings.text("once", core::longest_name);
  return administer(settings, [&](auto& context) { return core::forget(context, name, key); });
}

}  // namespace zklock::cli
