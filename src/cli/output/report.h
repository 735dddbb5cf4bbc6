// The file of --report, if one was asked for.
#pragma once

#include "cli/settings/settings.h"
#include "core/machine/outcome.h"
#include "os/fd.h"

namespace zklock::cli {

// The descriptor that a path stands for. Opened by name, a log that others are writing to would be emptied,
// and get an offset of its own.
std::optional<int> descriptor_named(std::string_view path);

class Report {
 public:
  // Empties the file at once: a path that is no good must not show only after the run, and an old report must
  // not pass for this run's. From here on a signal that ends zklock is reported too.
  explicit Report(const Settings& settings);

  void write(const core::Outcome& outcome, const std::vector<std::string>& slots = {}) const;

 private:
  std::string json(const core::Outcome& outcome, const std::vector<std::string>& slots) const;

  const Settings& settings_;
  ServerTime started_;
  std::string path_;
  os::Fd file_;
};

}  // namespace zklock::cli
