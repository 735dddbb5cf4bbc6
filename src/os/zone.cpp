#include "os/zone.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <vector>

#include "base/text.h"
#include "os/fd.h"
#include "os/host.h"

namespace zklock::os {
namespace {

constexpr const char* system_zone = "/etc/localtime";

std::string zone_in_force() {
  const std::string name = variable("TZ").value_or(system_zone);
  return name.starts_with(':') ? name.substr(1) : name;
}

bool matches(const char* pattern, const std::string& text) {
  return fnmatch(pattern, text.c_str(), FNM_EXTMATCH) == 0;
}

bool is_zone_file(const std::string& name) {
  const std::string directory = variable("TZDIR").value_or("");
  const auto path = std::filesystem::path(directory.empty() ? "/usr/share/zoneinfo" : directory) / name;
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  std::array<char, 4> magic{};
  return read(file.get(), magic.data(), magic.size()) > 0 && magic == std::array{'T', 'Z', 'i', 'f'};
}

std::vector<std::chrono::seconds> offsets_of_year(ServerTime from) {
  std::vector<std::chrono::seconds> offsets;
  for (std::chrono::days day{}; day < std::chrono::days(366); ++day)
    offsets.push_back(utc_offset(from + day));
  return offsets;
}

void set_zone(const std::optional<std::string>& name) {
  if (name) {
    setenv("TZ", name->c_str(), 1);
  } else {
    unsetenv("TZ");
  }
  tzset();
}

}  // namespace

std::chrono::seconds utc_offset(ServerTime time) {
  const std::time_t seconds = time.time_since_epoch() / std::chrono::seconds(1);
  std::tm local{};
  localtime_r(&seconds, &local);
  return std::chrono::seconds(local.tm_gmtoff);
}

std::string zone_name() {
  std::string name = zone_in_force();
  if (name != system_zone) return name.empty() ? "UTC" : name;
  std::error_code no_link;
  const std::string target = std::filesystem::read_symlink(name, no_link);
  const auto place = target.rfind("zoneinfo/");
  if (place != std::string::npos) return target.substr(target.find('/', place) + 1);
  return no_link == std::errc::no_such_file_or_directory ? "UTC" : name;
}

namespace {

bool zone_is_loaded() {
  // A rule of POSIX, such as CET-1CEST, needs no file. Nor does UTC.
  return is_zone_file(zone_in_force()) ||
         matches("@([A-Za-z][A-Za-z]+([A-Za-z])|<*>)?([-+])[0-9]*", zone_in_force()) ||
         matches("?(Etc/)@(UTC|GMT|utc)", zone_name());
}

// Whether that value of TZ gives a clock that agrees with the caller's.
bool is_own_zone(const std::string& name, ServerTime from) {
  const auto own = variable("TZ");
  set_zone(name);
  const auto its = zone_is_loaded() ? offsets_of_year(from) : std::vector<std::chrono::seconds>();
  set_zone(own);
  return its == offsets_of_year(from);
}

}  // namespace

std::optional<std::string> zone_problem(ServerTime from) {
  if (!zone_is_loaded()) {
    return "the time zone " + quote(zone_name()) +
           " cannot be loaded; install tzdata, or set TZ to a name like Europe/Berlin";
  }
  const std::string crons = variable("CRON_TZ").value_or("");
  if (crons.empty() || is_own_zone(crons, from)) return std::nullopt;
  return "CRON_TZ is " + quote(crons) + ", but periods go by the time zone " + quote(zone_name()) +
         "; set TZ to the same";
}

}  // namespace zklock::os
