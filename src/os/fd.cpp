#include "os/fd.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <set>
#include <system_error>

namespace zklock::os {

void fail(const std::string& action) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot " + action);
}

void Fd::close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

std::pair<Fd, Fd> socket_pair(int type) {
  std::array<int, 2> ends{};
  check(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()), "create a socket pair");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd duplicate(int fd) { return Fd(check(fcntl(fd, F_DUPFD_CLOEXEC, 0), "duplicate a descriptor")); }
void replace(int target, const Fd& source) {
  check(dup3(source.get(), target, O_CLOEXEC), "replace a descriptor");
}

bool write_all(int fd, std::string_view data) {
  while (!data.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(fd, data.data(), data.size()));
    if (count < 0) return false;
    data.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

void reserve_standard_descriptors() {
  for (int fd = 0; fd <= STDERR_FILENO; ++fd) {
    // Read-only, so that writing to it fails as it would have.
    if (fcntl(fd, F_GETFD) < 0) check(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null");
  }
}

void close_all_but(std::initializer_list<int> kept) {
  {
    const Fd null(check(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null"));
    for (int fd = 0; fd <= STDERR_FILENO; ++fd) replace(fd, null);
  }
  int next = STDERR_FILENO + 1;
  for (const int fd : std::set<int>(kept)) {
    for (; next <= fd; ++next) {
      if (next != fd) ::close(next);
    }
  }
  closefrom(next);
}

}  // namespace zklock::os
