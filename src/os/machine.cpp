// What tells this machine from another with the same host name.
#include <sys/stat.h>

#include <filesystem>
#include <set>
#include <system_error>

#include "os/host.h"

namespace zklock::os {
namespace {

std::string content_of(const std::string& path) try {
  return read_file(path, 4096);
} catch (const std::system_error&) {
  return {};
}

// That of the first PID namespace is the same in every boot.
std::string number_of_namespace(const char* path) {
  struct stat space {};
  stat(path, &space);
  return std::to_string(space.st_ino) + '\n';
}

}  // namespace

std::string pid_space() {
  const std::string boot = content_of("/proc/sys/kernel/random/boot_id");
  // What cannot be read is not known to be the same.
  return (boot.empty() ? std::to_string(random_number()) : boot) + number_of_namespace("/proc/self/ns/pid");
}

std::string machine_identity() {
  std::set<std::string> cards;
  std::error_code ignored;
  for (const auto& each : std::filesystem::directory_iterator("/sys/class/net", ignored)) {
    if (!exists(each.path() / "device", ignored)) continue;
    // 0 is the maker's or the hypervisor's. A bond gives its cards another.
    const bool is_its_own = content_of(each.path() / "addr_assign_type") == "0\n";
    cards.insert(content_of(each.path() / (is_its_own ? "address" : "bonding_slave/perm_hwaddr")));
  }
  cards.erase("");
  if (cards.empty()) return pid_space() + number_of_namespace("/proc/self/ns/net");
  std::string identity = content_of("/etc/machine-id") + number_of_namespace("/proc/self/ns/pid");
  for (const std::string& address : cards) identity += address;
  return identity;
}

}  // namespace zklock::os
