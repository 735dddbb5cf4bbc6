// The options that say when a run is not needed.
#include <fmt/format.h>

#include "base/dates.h"
#include "base/text.h"
#include "cli/commands/commands.h"
#include "core/runs/schedule.h"
#include "os/host.h"
#include "os/zone.h"
#include "supervise/printer.h"

namespace zklock::cli {
namespace {

void read_period(const Settings& settings, const Setting& every, core::Schedule& schedule) {
  Calendar calendar = every.accept(parse_every(every.text));
  if (const Setting* from = settings.find("from"))
    calendar = from->accept(parse_from(from->text, calendar.length));
  const ServerTime now = os::time_of_day();
  if (const auto problem = os::zone_problem(now))
    throw Refusal(core::Ending::misconfigured, "cannot use --every: {}", *problem);
  core::set_period(schedule, calendar, os::utc_offset, now);
  if (const Setting* named = settings.find("period"))
    core::set_backfill(schedule,
                       named->accept(parse_period(named->text, calendar, os::utc_offset, *schedule.period)));
  if (settings.verbosity() != core::Level::detail) return;
  const auto [start, end] = *schedule.period;
  supervise::complain(fmt::format("the period is from {} to {}, in the time zone {}", format_local(start),
                                  format_local({end, os::utc_offset(end)}), printable(os::zone_name())));
}

}  // namespace

core::Schedule read_schedule(const Settings& settings) {
  core::Schedule schedule{.min_interval = settings.duration("min-interval"),
                          .once = settings.text("once", core::longest_name),
                          .retry_failed = settings.has("retry-failed") || settings.has("attempts"),
                          .attempts = settings.number("attempts", 1, core::kept_runs),
                          .force = settings.has("force"),
                          .record = settings.has("record") || settings.has("force")};
  if (const Setting* every = settings.find("every")) read_period(settings, *every, schedule);
  return schedule;
}

}  // namespace zklock::cli
