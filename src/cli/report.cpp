#include "cli/report.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "cli/json.h"
#include "core/text.h"
#include "supervise/runner.h"

namespace zklock::cli {
namespace {

bool is_stream(const std::string& path) {
  return path == "-" || path == "/dev/stdout" || path == "/dev/stderr";
}

}  // namespace

Report::Report(const Settings& settings) {
  const Setting* setting = settings.find("report");
  if (setting == nullptr) return;
  path_ = setting->text;
  // Opened by name, a log that others are writing to would be emptied, and get an offset of its own.
  if (is_stream(path_)) {
    file_ = os::duplicate(path_ == "/dev/stderr" ? STDERR_FILENO : STDOUT_FILENO);
    return;
  }
  file_ = os::Fd(
      open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC | O_NOCTTY, DEFFILEMODE));
  if (!file_) setting->refuse(fmt::format("{}; name a file that can be written", std::strerror(errno)));
}

void Report::write(const core::Outcome& outcome, const std::vector<std::string>& slots) const {
  if (!file_) return;
  // Another call may have reported here meanwhile. A pipe cannot be emptied, and need not be.
  if (!is_stream(path_)) std::ignore = ftruncate(file_.get(), 0);
  if (!os::write_all(file_.get(), report_json(outcome, slots))) {
    supervise::complain(
        fmt::format("cannot write the report {}: {}", core::quote(path_), std::strerror(errno)));
  }
}

}  // namespace zklock::cli
