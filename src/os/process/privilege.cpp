#include "os/process/privilege.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <vector>

#include "base/text.h"
#include "os/host.h"

namespace zklock::os {
namespace {

std::vector<std::string> places_of(const std::string& program) {
  if (program.find('/') != std::string::npos) return {program};
  std::vector<std::string> places = split(variable("PATH").value_or("/bin:/usr/bin"), ':');
  for (std::string& place : places) place.append(place.empty() ? "" : "/").append(program);
  return places;
}

}  // namespace

bool may_start_unkillable() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  syscall(SYS_capget, &header, sets.data());
  if ((sets[0].effective & CAP_TO_MASK(CAP_KILL)) != 0) return false;
  return (sets[0].permitted & CAP_TO_MASK(CAP_SETUID)) != 0 || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
}

std::optional<uid_t> changes_user_to(const std::string& program) {
  for (const std::string& path : places_of(program)) {
    struct stat file {};
    if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || eaccess(path.c_str(), X_OK) != 0)
      continue;
    struct statvfs mount {};
    const bool changes = (file.st_mode & S_ISUID) != 0 && file.st_uid != geteuid() &&
                         file.st_uid != getuid() && statvfs(path.c_str(), &mount) == 0 &&
                         (mount.f_flag & ST_NOSUID) == 0;
    return changes ? std::optional(file.st_uid) : std::nullopt;
  }
  return std::nullopt;
}

bool refuses_signals(pid_t pid) { return pid > 0 && kill(pid, 0) != 0 && errno == EPERM; }

}  // namespace zklock::os
