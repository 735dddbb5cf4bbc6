// zklock status
#include <unistd.h>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/output/formats.h"
#include "cli/settings/connection.h"
#include "core/admin/commands.h"
#include "os/host.h"
#include "os/process/terminal.h"
#include "supervise/printer.h"

namespace zklock::cli {
namespace {

std::string names_of(const core::Locks& locks) {
  std::string text;
  for (const auto& [name, lock] : locks) text += printable(name) + '\n';
  return text;
}

// The format has no escape for control characters, so on a terminal they get ours.
std::string metrics_of(const core::Locks& locks) {
  std::string text = locks_metrics(locks);
  if (isatty(STDOUT_FILENO) == 0) return text;
  std::string safe;
  for (const auto& line : split(trim(text), '\n')) safe += printable(line) + '\n';
  return safe;
}

// Draws over the last picture, cut to the screen so that nothing scrolls.
std::string redraw(const std::string& text) {
  const os::ScreenSize screen = os::screen_size(STDOUT_FILENO);
  auto lines = split(text, '\n');
  lines.pop_back();
  if (lines.size() >= screen.rows && screen.rows > 1) {
    lines.resize(screen.rows - 1);
    lines.back() = "...";
  }
  std::string picture = "\033[H";
  for (const auto& line : lines) picture.append(os::fit(line, screen.columns - 1)).append("\033[K\n");
  return picture + "\033[J";
}

}  // namespace

core::Outcome status_command(const Settings& settings) {
  const auto name = settings.names.empty() ? std::nullopt : std::optional(settings.only_name());
  const bool watch = settings.has("watch");
  const bool redraws = watch && !settings.has("json") && os::is_screen(STDOUT_FILENO);
  core::Locks locks;
  core::SessionPlan session;
  const auto read = [&](auto& context) {
    session = context.plan.session;
    return core::status(context, name, redraws, locks);
  };
  const auto table_now = [&] { return locks_table(locks, session, os::time_of_day()); };
  std::string last;
  const auto publish = [&] {
    if (settings.has("names")) return supervise::print(names_of(locks));
    if (settings.has("prometheus")) return supervise::print(metrics_of(locks));
    if (redraws) return supervise::print(redraw(table_now()));
    if (!watch && !settings.has("json")) return supervise::print(table_now());
    std::string json = name ? lock_json(locks.at(*name)) : locks_json(locks);
    if (json == last) return;
    supervise::print(settings.has("json") ? json : (last.empty() ? "" : "\n") + table_now());
    last = std::move(json);
  };
  return administer(settings, read, publish);
}

}  // namespace zklock::cli
