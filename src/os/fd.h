// Descriptors with owners. All that zklock opens are close-on-exec.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace zklock::os {

// Throws a std::system_error from errno that reads "cannot ACTION: REASON".
[[noreturn]] void fail(const std::string& action);

template <typename T>
T check(T result, const char* action) {
  if (result < 0) fail(action);
  return result;
}

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { close(); }

  void close();
  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

std::pair<Fd, Fd> socket_pair(int type);
Fd duplicate(int fd);

// Makes the number `target` refer to what `source` does.
void replace(int target, const Fd& source);

// Blocks. False, with errno, on failure.
bool write_all(int fd, std::string_view data);

// Fills any of 0, 1 and 2 that the caller closed, so that no socket of ours is taken for one of them. The
// command still finds them closed.
void reserve_standard_descriptors();

// For a process that outlives its caller: a descriptor kept by mistake would hold a pipe open for good.
void close_all_but(std::initializer_list<int> kept);

}  // namespace zklock::os
