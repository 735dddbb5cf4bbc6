#include "os/host.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "base/values.h"
#include "os/fd.h"

namespace zklock::os {

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string user_name() { return user_name(geteuid()); }

std::string user_name(uid_t user) {
  const passwd* entry = getpwuid(user);
  return entry != nullptr ? entry->pw_name : std::to_string(user);
}

std::uint64_t random_number() {
  std::uint64_t number = 0;
  check(getrandom(&number, sizeof number, 0), "get a random number");
  return number;
}

ServerTime time_of_day() {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
}

std::optional<std::string> variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::string read_file(const std::string& path, std::size_t limit) {
  const Fd file(check(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY), "open a file"));
  std::string content;
  std::array<char, 4096> block{};
  while (const ssize_t size = check(read(file.get(), block.data(), block.size()), "read a file")) {
    content.append(block.data(), static_cast<std::size_t>(size));
    errno = EFBIG;
    if (content.size() > limit) fail("read a file");
  }
  return content;
}

std::optional<Duration> watchdog_timeout() {
  const std::string own = std::to_string(getpid());
  const auto microseconds = parse_number(variable("WATCHDOG_USEC").value_or(""), 1, longest_duration.count());
  if (!microseconds || variable("WATCHDOG_PID").value_or(own) != own) return std::nullopt;
  return Duration(*microseconds);
}

void notify_service_manager(std::string_view state) {
  const std::string path = variable("NOTIFY_SOCKET").value_or("");
  sockaddr_un address{AF_UNIX, {}};
  if (path.empty() || path.size() >= sizeof address.sun_path) return;
  path.copy(address.sun_path, path.size());
  if (path[0] == '@') address.sun_path[0] = '\0';
  const Fd socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  sendto(socket.get(), state.data(), state.size(), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

}  // namespace zklock::os
