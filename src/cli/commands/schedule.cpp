#include "cli/commands/schedule.h"

#include <fmt/format.h>

#include "base/dates.h"
#include "base/text.h"
#include "core/schema/layout.h"
#include "os/host.h"
#include "os/zone.h"
#include "supervise/printer.h"

namespace zklock::cli {
namespace {

// Either would put a call at local midnight into the day before.
void refuse_wrong_zone(ServerTime now) {
  const auto refuse = [](const std::string& reason) {
    throw Refusal("cannot use --every: " + reason, core::Ending::misconfigured);
  };
  if (!os::zone_is_loaded()) {
    refuse(fmt::format(
        "the time zone {} cannot be loaded; install tzdata, or set TZ to a name like Europe/Berlin",
        quote(os::zone_name())));
  }
  const std::string crons = os::variable("CRON_TZ").value_or("");
  if (!crons.empty() && !os::is_own_zone(crons, now)) {
    refuse(fmt::format("CRON_TZ is {}, but periods go by the time zone {}; set TZ to the same", quote(crons),
                       quote(os::zone_name())));
  }
}

void read_period(const Settings& settings, const Setting& every, core::Schedule& schedule) {
  Calendar calendar = every.accept(parse_every(every.text));
  if (const Setting* from = settings.find("from"))
    calendar = from->accept(parse_from(from->text, calendar.length));
  const ServerTime now = os::time_of_day();
  refuse_wrong_zone(now);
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

void refuse_senseless_schedule(const Settings& settings) {
  settings.forbid_together("once", {"min-interval", "every"}, "choose one rule for skipping");
  settings.forbid_together("every", {"min-interval"}, "choose one rule for skipping");
  settings.forbid_together("record", {"every", "min-interval", "once"},
                           "that records its runs anyway; to skip nothing, add --force instead");
  for (const auto* key : {"every", "min-interval", "once", "record"}) {
    settings.forbid_together(key, {"shared", "limit", "slots"},
                             "runs are counted only under an exclusive lock");
  }
  if (settings.command == run)
    settings.forbid_together("force", {"shared", "limit", "slots"},
                             "its run is recorded, which needs an exclusive lock");
  for (const auto* key : {"from", "period"}) {
    if (settings.has(key) && !settings.has("every"))
      throw Refusal(
          fmt::format("cannot use --{} without --every: say how long a period is, as in --every 1d", key));
  }
  const bool timed = settings.has("every") || settings.has("min-interval");
  if (settings.has("retry-failed") && !timed)
    throw Refusal(
        "cannot use --retry-failed without --every or --min-interval; --once retries a failed run anyway");
  if (timed || settings.has("once")) return;
  if (settings.has("attempts"))
    throw Refusal(
        "cannot use --attempts without --every, --min-interval or --once: it counts the runs for one of "
        "those");
  if (settings.has("force") && !settings.has("order") && !settings.has("owner")) {
    throw Refusal(
        "cannot use --force without --every, --min-interval, --once, --order or --owner: it overrides only "
        "those, and "
        "never takes a lock from its holder");
  }
}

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
