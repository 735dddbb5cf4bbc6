#include "cli/commands/host_checks.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <set>

#include "base/text.h"
#include "cli/output/log.h"
#include "cli/settings/config.h"
#include "os/host.h"
#include "os/process/priority.h"
#include "os/process/tree.h"
#include "os/signals.h"
#include "os/zone.h"

namespace zklock::cli {
namespace {

using core::Finding;
using core::Verdict;

Finding check_kernel() {
  utsname system{};
  uname(&system);
  const auto parts = split(std::string(system.release) + ".0", '.');
  const auto number = [](std::string_view text) { return std::strtol(text.data(), nullptr, 10); };
  if (std::pair(number(parts[0]), number(parts[1])) >= std::pair(5L, 3L))
    return {"kernel", Verdict::ok, "Linux " + printable(system.release)};
  return {"kernel", Verdict::failed,
          "Linux " + printable(system.release) + " is too old; zklock needs 5.3 or later"};
}

Finding check_proc() try {
  const os::Tree tree;
  return {"proc", Verdict::ok, "/proc shows all that it takes to kill a command's descendants"};
} catch (const std::exception& error) {
  return {"proc", Verdict::failed, error.what()};
}

Finding check_priority() {
  const os::CallerSignals so_that_a_child_can_be_awaited;
  if (os::CallerPriority().may_raise())
    return {"priority", Verdict::ok, "zklock may raise its own, so a busy command cannot delay its kill"};
  return {
      "priority", Verdict::warning,
      "zklock may not raise its own, so hundreds of busy processes could delay their kill; for such a job, "
      "grant CAP_SYS_NICE, or a limit on nice or rtprio"};
}

Finding check_zone() {
  const ServerTime now = os::time_of_day();
  if (const auto problem = os::zone_problem(now))
    return {"zone", Verdict::failed, "for --every, " + *problem};
  return {"zone", Verdict::ok,
          fmt::format("periods go by {}, where it is {}", printable(os::zone_name()),
                      format_local({now, os::utc_offset(now)}))};
}

// False, with errno, if not. A file that is not there yet is not created for this.
bool takes_lines(const supervise::LogTarget& target) {
  if (target.fd) return write(*target.fd, "", 0) == 0;
  if (target.path.empty()) return access("/dev/log", W_OK) == 0;
  if (os::Fd(open(target.path.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC))) return true;
  return errno == ENOENT && access((std::string(core::parent_of(target.path)) + '/').c_str(), W_OK) == 0;
}

Finding check_log(const supervise::LogTarget& target) {
  const std::string path = quote(target.path.empty() ? "/dev/log" : target.path);
  if (takes_lines(target)) return {"log", Verdict::ok, "events go to " + path};
  return {"log", Verdict::warning,
          fmt::format("cannot write {}: {}; calls go on without it, so mend that or choose another --log",
                      path, std::strerror(errno))};
}

// Only by name: a misspelt one may have a password in it.
Finding check_variables() {
  std::set<std::string> known{"ZKLOCK_AUTH", "ZKLOCK_CONFIG"};
  for (const Option& option : options()) {
    if (option.reach == Reach::file_and_environment) known.insert(variable_for(option.key));
  }
  const std::set<std::string> for_commands{"NAME",   "TOKEN",  "SLOT",     "PERIOD", "ID",
                                           "LEADER", "FORMER", "PREVIOUS", "REASON", "HELD"};
  const bool is_nested = os::variable("ZKLOCK_HELD") || os::variable("ZKLOCK_REASON");
  std::vector<std::string> unread;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string name = split(*each, '=').front();
    if (!lower(name).starts_with("zklock_") || known.contains(name) || name.starts_with("ZKLOCK_SANDBOX"))
      continue;
    if (!is_nested || !for_commands.contains(split(name, '_')[1])) unread.push_back(printable(name));
  }
  if (unread.empty()) return {"variables", Verdict::ok, "none starts with ZKLOCK_ and is not read"};
  return {"variables", Verdict::warning,
          fmt::format("{} is not read as a setting; check its spelling in man zklock, or unset it",
                      fmt::join(unread, ", "))};
}

}  // namespace

std::vector<Finding> check_host(const Settings& settings) {
  std::vector<Finding> findings{check_kernel(), check_proc(), check_priority(), check_zone(),
                                check_variables()};
  if (const auto target = log_target(settings)) findings.push_back(check_log(*target));
  return findings;
}

Finding check_certificate(ServerTime expiry) {
  const auto left = expiry - os::time_of_day();
  const std::string when = format_time(expiry);
  if (left.count() <= 0) return {"certificate", Verdict::failed, "ours expired at " + when + "; renew it"};
  if (left < std::chrono::days(14))
    return {"certificate", Verdict::warning,
            fmt::format("ours expires in {}, at {}; renew it", format_duration(left), when)};
  return {"certificate", Verdict::ok, "ours expires at " + when};
}

}  // namespace zklock::cli
