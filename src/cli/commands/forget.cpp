// zklock forget
#include <unistd.h>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/output/log.h"
#include "cli/settings/connection.h"
#include "core/admin/commands.h"
#include "os/process/terminal.h"
#include "supervise/printer.h"

namespace zklock::cli {
namespace {

core::Outcome forget_idle_locks(const Settings& settings, Duration age) {
  const core::TidyPlan plan{age, settings.names.empty() ? std::nullopt : std::optional(settings.only_name()),
                            settings.has("dry-run"),
                            settings.verbosity() != core::Level::error && os::is_screen(STDERR_FILENO)};
  std::vector<std::string> names;
  const auto tidy = [&](auto& context) { return core::tidy(context, plan, names); };
  return administer(settings, tidy, [&] {
    std::string text;
    for (const std::string& name : std::exchange(names, {})) text += printable(name) + '\n';
    supervise::print(text);
  });
}

}  // namespace

core::Outcome forget_command(const Settings& settings) {
  open_log(settings);
  if (const auto age = settings.duration("older-than")) {
    const Setting& given = *settings.find("older-than");
    // Elsewhere a bare number is seconds, but to find(1) and logrotate it is days.
    if (age->count() != 0 && lower(given.text).find_first_of(lower_case_letters) == std::string::npos)
      given.refuse("it needs a unit, as in 30d");
    return forget_idle_locks(settings, *age);
  }
  if (settings.names.empty())
    throw Refusal("cannot tell what to forget: give -n NAME, or --older-than D for all idle locks");
  const std::string name = settings.only_name();
  const auto key = settings.text("once", core::longest_name);
  return administer(settings, [&](auto& context) { return core::forget(context, name, key); });
}

}  // namespace zklock::cli
