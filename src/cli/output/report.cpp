#include "cli/output/report.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/text.h"
#include "base/values.h"
#include "cli/output/formats.h"
#include "core/schema/layout.h"
#include "os/host.h"
#include "os/process/signal_report.h"
#include "supervise/printer.h"

namespace zklock::cli {
namespace {

os::Fd open_report(const std::string& path) {
  const auto fd = descriptor_named(path);
  if (fd && (*fd <= STDERR_FILENO || (fcntl(*fd, F_GETFL) & O_ACCMODE) != O_RDONLY)) {
    return os::Fd(fcntl(*fd, F_DUPFD_CLOEXEC, 0));
  }
  return os::Fd(
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC | O_NOCTTY, DEFFILEMODE));
}

}  // namespace

std::optional<int> descriptor_named(std::string_view path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  if (core::parent_of(path) != "/dev/fd" && core::parent_of(path) != "/proc/self/fd") return std::nullopt;
  const auto number = parse_number(core::last_component(path), 0, INT32_MAX);
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

Report::Report(const Settings& settings) : settings_(settings), started_(os::time_of_day()) {
  const Setting* setting = settings.find("report");
  if (setting == nullptr) return;
  path_ = setting->text;
  os::direct_signal_report(descriptor_named(path_).value_or(-1));
  os::report_on_signal(path_, [this](int signal) {
    return json({core::Ending::interrupted, "", {.signal = signal}}, {});
  });
  file_ = open_report(path_);
  if (!file_) setting->refuse(fmt::format("{}; name a file that can be written", std::strerror(errno)));
  os::direct_signal_report(file_.get());
}

// The settings may be the very thing that is wrong, so they are taken as they are.
std::string Report::json(const core::Outcome& outcome, const std::vector<std::string>& slots) const {
  Caller caller{std::nullopt, settings_.get("id", os::host_name()).text, started_};
  if (!settings_.names.empty()) caller.name = settings_.names.front();
  return report_json(caller, outcome, slots);
}

void Report::write(const core::Outcome& outcome, const std::vector<std::string>& slots) const {
  if (!file_) return;
  os::cancel_signal_report();
  // Another call may have reported here meanwhile. A pipe cannot be emptied, and need not be.
  if (!descriptor_named(path_)) std::ignore = ftruncate(file_.get(), 0);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  if (!os::write_all(file_.get(), json(outcome, slots))) {
    supervise::complain(fmt::format("cannot write the report {}: {}", quote(path_), std::strerror(errno)));
  }
}

}  // namespace zklock::cli
