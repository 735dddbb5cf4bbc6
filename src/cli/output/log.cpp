#include "cli/output/log.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "cli/output/formats.h"
#include "cli/output/report.h"
#include "os/host.h"

namespace zklock::cli {

std::optional<supervise::LogTarget> log_target(const Settings& settings) {
  const Setting setting = settings.if_given("log");
  if (setting.text.empty()) return std::nullopt;
  if (!names_file(*find_option("log"), setting.text)) return supervise::LogTarget{};
  if (setting.text == "-") setting.refuse("say which is meant: /dev/stdout or /dev/stderr");
  return supervise::LogTarget{std::filesystem::absolute(setting.text), descriptor_named(setting.text)};
}

bool open_log(const Settings& settings) {
  const auto target = log_target(settings);
  if (!target) return false;
  // To a zklock inside the command, any other descriptor could be a file with the job's data.
  if (target->fd && target->fd != STDERR_FILENO) setenv("ZKLOCK_LOG", "", 1);
  const std::string id = settings.get("id", os::host_name()).text;
  supervise::event_log().open(*target, [id, pid = getpid()](const core::Log& event) {
    return event_json(event, id, pid, os::time_of_day());
  });
  return true;
}

}  // namespace zklock::cli
