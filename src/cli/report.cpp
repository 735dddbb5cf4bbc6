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

Report::Report(const Settings& settings) {
  const Setting* setting = settings.find("report");
  if (setting == nullptr) return;
  path_ = setting->text;
  // Through /dev/stdout the file may be a log that others are writing to.
  const int mode = path_.starts_with("/dev/") ? O_APPEND : O_TRUNC;
  file_ = os::Fd(open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | mode, DEFFILEMODE));
  if (!file_) setting->refuse(fmt::format("{}; name a file that can be written", std::strerror(errno)));
}

void Report::write(const core::Plan& plan, const core::Outcome& outcome) const {
  if (file_ && !os::write_all(file_.get(), report_json(plan, outcome))) {
    supervise::complain(
        fmt::format("cannot write the report {}: {}", core::quote(path_), std::strerror(errno)));
  }
}

}  // namespace zklock::cli
