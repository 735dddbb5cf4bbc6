// The options that run, leader and acquire share, turned into a setup for the front.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/output/log.h"
#include "cli/settings/connection.h"
#include "core/front/job_control.h"
#include "os/host.h"
#include "os/process/privilege.h"
#include "os/process/service_manager.h"
#include "os/process/terminal.h"
#include "os/signals.h"
#include "supervise/printer.h"

namespace zklock::cli {
namespace {

using namespace std::chrono_literals;

void refuse_aliases(const core::Plan& plan) {
  std::set<std::string> paths;
  for (const auto& name : plan.names) {
    if (paths.insert(plan.layout.lock(name)).second) continue;
    throw Refusal("cannot take lock {} twice, by name and by path; give it once", quote(name));
  }
}

void refuse_unkillable(const core::Plan& plan, const std::vector<std::string>& command) {
  if (command.empty() || !plan.may_start_unkillable || !plan.needs_kill()) return;
  const auto user = os::changes_user_to(command.front());
  if (!user) return;
  throw Refusal(core::Ending::system_error,
                "cannot run {}: it becomes the user {}, so zklock could not kill it if the lock were lost; "
                "put sudo in front of zklock instead, or add --persist forever",
                quote(command.front()), printable(os::user_name(*user)));
}

std::vector<std::string> read_slots(const Settings& settings) {
  std::vector<std::string> slots;
  const auto limit = settings.number("limit", 1, core::largest_limit).value_or(0);
  for (int slot = 1; slot <= limit; ++slot) slots.push_back(std::to_string(slot));
  const Setting* list = settings.find("slots");
  if (list == nullptr) return slots;
  slots = split(list->text, ',');
  if (slots.size() > core::largest_limit)
    list->refuse_unseen(fmt::format("it has over {} slots", core::largest_limit));
  std::set<std::string_view> seen;
  for (const auto& slot : slots) {
    if (slot.empty() || slot.size() > core::longest_name)
      list->refuse("each slot needs a name of 1 to 255 bytes");
    if (!seen.insert(slot).second) list->refuse(fmt::format("it names {} twice", quote(slot)));
  }
  const bool number = slots.size() == 1 && parse_number(slots[0], 2, core::largest_limit);
  if (number && settings.verbosity() != core::Level::error) {
    supervise::complain(
        fmt::format("--slots {0} is one slot, named {0}; for {0} holders, use --limit {0}", slots[0]));
  } else if (slots.size() == 1 && slots[0].find_first_of(" ;\n") != std::string::npos &&
             settings.verbosity() != core::Level::error) {
    supervise::complain(fmt::format("--slots {} is one slot; put commas between several", quote(slots[0])));
  }
  return slots;
}

std::optional<std::string> read_pin(const Settings& settings, const std::vector<std::string>& slots) {
  const Setting* setting = settings.find("slot");
  if (setting == nullptr) return std::nullopt;
  const std::string pin(trim(setting->text));
  if (std::ranges::count(slots, pin) == 0) {
    setting->refuse(settings.has("limit") ? fmt::format("it must be a number from 1 to {}", slots.size())
                                          : "it must be one of the names in --slots");
  }
  return pin;
}

std::optional<Duration> read_persist(const Settings& settings, const core::Plan& plan) {
  const Setting* setting = settings.find("persist");
  if (setting == nullptr) return plan.keep_on_failure ? std::optional(core::forever) : std::nullopt;
  if (lower(trim(setting->text)) == "forever") return core::forever;
  const auto persist = parse_duration(setting->text);
  if (!persist) setting->refuse(persist.problem().reason + "; or give forever");
  if (*persist == 0s) setting->refuse("it must be more than zero");
  if (plan.purpose != core::Purpose::acquire && *persist < plan.session.timeout) {
    setting->refuse(
        fmt::format("it is shorter than the session timeout, {}; raise it, or lower --session-timeout",
                    format_duration(plan.session.timeout)));
  }
  return *persist;
}

// One that does not wait would only make others give way for nothing.
int read_priority(const Settings& settings, const core::Plan& plan) {
  const auto priority = settings.number("priority", -core::highest_priority, core::highest_priority);
  return plan.wait == 0s ? 0 : static_cast<int>(priority.value_or(0));
}

std::vector<std::string> read_command(const Settings& settings) {
  if (settings.words && settings.has("command"))
    throw Refusal("cannot run both -c and a command after --; choose one");
  if (const auto line = settings.text("command", SIZE_MAX)) return {"/bin/sh", "-c", *line};
  if (settings.words && settings.words->empty())
    throw Refusal("cannot tell what to run: the command after -- is missing");
  return settings.words.value_or(std::vector<std::string>());
}

int read_stop_signal(const Settings& settings, bool has_command) {
  const Setting* setting = settings.find("stop-signal");
  if (setting == nullptr) return SIGTERM;
  const auto signal = os::signal_named(setting->text);
  if (!signal) setting->refuse("it is no signal; name one as kill -l does, such as INT or QUIT");
  if (*signal == SIGSTOP || core::is_job_control(*signal))
    setting->refuse("it cannot end a command; choose one that can");
  if (!has_command) throw Refusal("cannot use --stop-signal without a command: hooks always get TERM");
  return *signal;
}

core::TicketInfo describe_caller(const Settings& settings, const std::vector<std::string>& command) {
  core::TicketInfo info;
  info.host = os::host_name();
  info.id = settings.text("id", core::longest_name).value_or(*info.host);
  info.pid = getpid();
  info.pid_space = core::digest_of(os::pid_space());
  info.user = os::user_name();
  info.zklock_version = ZKLOCK_VERSION;

  // Never the arguments, nor any of a shell command line: they may hold secrets.
  if (!command.empty()) {
    info.program = core::last_component(command.front().substr(0, command.front().find(' ')))
                       .substr(0, core::longest_name);
  }
  info.note = settings.note();
  return info;
}

// Some set it to false, so that other tools behave as they do elsewhere.
bool runs_in_ci() {
  const std::string value = os::variable("CI").value_or("");
  const auto is_on = parse_switch(value);
  return is_on ? *is_on : !value.empty();
}

// An enclosing zklock's further locks, slot and period must not pass for ours.
void forget_enclosing_locks() {
  unsetenv("ZKLOCK_SLOT");
  unsetenv("ZKLOCK_PERIOD");
  for (std::size_t index = 1; os::variable("ZKLOCK_NAME" + core::variable_suffix(index)); ++index) {
    unsetenv(("ZKLOCK_NAME" + core::variable_suffix(index)).c_str());
    unsetenv(("ZKLOCK_TOKEN" + core::variable_suffix(index)).c_str());
  }
}

// A candidate speaks for its unit, as a standby has no command to do so. Otherwise the command does.
void stand_in_for_command(supervise::Setup& setup) {
  if (setup.plan.purpose == core::Purpose::acquire) return;
  setup.watchdog = os::watchdog_timeout();
  std::vector<std::string> names{"LISTEN_PID", "SYSTEMD_EXEC_PID"};
  if (setup.plan.purpose == core::Purpose::run) names.emplace_back("WATCHDOG_PID");
  std::ranges::copy_if(names, std::back_inserter(setup.pid_variables), os::names_this_process);
  // A newer systemd names the same process in this too, which counts only if it is set.
  if (os::names_this_process("LISTEN_PID")) unsetenv("LISTEN_PIDFDID");
}

}  // namespace

supervise::Setup make_setup(const Settings& settings, core::Purpose purpose) {
  supervise::Setup setup;
  core::Plan& plan = setup.plan;
  plan.purpose = purpose;
  plan.names = purpose == core::Purpose::run ? settings.lock_names() : std::vector{settings.only_name()};
  setup.command = read_command(settings);
  setup.verbosity = settings.verbosity();

  plan.slots = read_slots(settings);
  if (!plan.slots.empty()) plan.kind = core::counted_kind(plan.slots);
  plan.pin = read_pin(settings, plan.slots);
  if (settings.has("shared")) plan.kind.mode = core::Mode::shared;
  if (settings.has("exclusive")) {
    plan.kind.mode = core::Mode::exclusive;
    plan.slots.clear();
  }
  plan.kind_is_given = plan.kind != core::Kind{} || settings.has("exclusive");
  plan.owner = settings.owner();
  plan.style = static_cast<core::Style>(
      settings.choice("compat", {"curator", "curator-rw", "curator-latch", "kazoo"}));
  plan.supersede = settings.has("supersede") || settings.has("order");
  plan.info = describe_caller(settings, setup.command);
  plan.info.order = settings.number("order", 0, INT64_MAX);
  if (const auto held = os::variable("ZKLOCK_HELD")) plan.enclosing_ids = split(*held, ',');

  plan.wait = settings.has("nonblock") ? 0s : settings.duration("wait");
  plan.conflict_exit_code = settings.number("conflict-exit-code", 0, 255);
  plan.verbose = setup.verbosity == core::Level::detail;
  plan.narrates = setup.verbosity != core::Level::error && plan.wait != 0s && (plan.verbose || runs_in_ci());
  plan.live_line = purpose != core::Purpose::lead && setup.verbosity != core::Level::error &&
                   plan.wait != 0s && os::is_screen(STDERR_FILENO);
  plan.has_command = !setup.command.empty();
  plan.max_time = settings.positive_duration("max-time");
  plan.kill_after = settings.duration("kill-after").value_or(plan.kill_after);
  plan.stop_signal = read_stop_signal(settings, plan.has_command);

  Connection connection(settings);
  setup.endpoint = std::move(connection.endpoint);
  plan.amends_ticket =
      plan.style != core::Style::curator_latch && core::allows_writing(setup.endpoint.access.own());
  if (!plan.amends_ticket && (plan.is_step() || settings.has("priority"))) {
    throw Refusal(
        "cannot use --{} with --compat curator-latch, or an --acl without w: it takes writes to tickets",
        plan.is_step() ? "owner" : "priority");
  }
  plan.priority = read_priority(settings, plan);
  plan.session = connection.session;
  // An enclosing zklock passes its own on, default or not, and has said what there was to say.
  const Source timeout = settings.get("session-timeout", "").source;
  plan.session.tells_of_limit =
      timeout != Source::fallback && (timeout != Source::environment || plan.enclosing_ids.empty());
  plan.layout = connection.layout;
  plan.keep_on_failure = settings.has("keep-on-failure");
  plan.persist = read_persist(settings, plan);
  plan.continue_on_loss = settings.choice("on-loss", {"stop", "continue"}) == 1;
  plan.may_start_unkillable = purpose != core::Purpose::acquire && os::may_start_unkillable();
  refuse_aliases(plan);
  refuse_unkillable(plan, setup.command);
  plan.connect_timeout = connection.connect_timeout;
  plan.connect_timeout_is_set = connection.connect_timeout_is_set;
  export_connection(settings);
  plan.logs = open_log(settings);
  forget_enclosing_locks();
  stand_in_for_command(setup);
  return setup;
}

}  // namespace zklock::cli
