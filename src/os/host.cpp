#include "os/host.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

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

}  // namespace zklock::os
