#include "os/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>

namespace zklock::os {
namespace {

// Bounds the stack and the open descriptors. What lies deeper comes within reach as its ancestors die.
constexpr int deepest = 64;

Fd open_at(int directory, const char* name) noexcept {
  return Fd(openat(directory, name, O_RDONLY | O_CLOEXEC));
}

Fd open_process(pid_t pid) noexcept {
  std::array<char, 24> path{"/proc/"};
  std::to_chars(path.data() + 6, path.data() + path.size() - 1, pid);
  return open_at(AT_FDCWD, path.data());
}

bool send_signal(const Fd& process, int signal) noexcept {
  return syscall(SYS_pidfd_send_signal, process.get(), signal, nullptr, 0) == 0;
}

template <typename Visit>
void for_each_number(const Fd& file, const Visit& visit) {
  std::array<char, 512> text{};
  pid_t number = 0;
  for (ssize_t size = 0; (size = read(file.get(), text.data(), text.size())) > 0;) {
    for (const char c : std::span(text.data(), static_cast<std::size_t>(size))) {
      if (c == ' ') {
        visit(std::exchange(number, 0));
      } else {
        number = number * 10 + (c - '0');
      }
    }
  }
}

// Each thread has its own list of children. readdir would allocate, which a signal handler must not.
template <typename Visit>
void for_each_child(const Fd& process, const Visit& visit) {
  const Fd tasks = open_at(process.get(), "task");
  alignas(dirent64) std::array<char, 1024> entries{};
  for (ssize_t size = 0; (size = getdents64(tasks.get(), entries.data(), 512)) > 0;) {
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + offset);
      offset += entry->d_reclen;
      if (entry->d_name[0] == '.') continue;
      const Fd children = open_at(open_at(tasks.get(), entry->d_name).get(), "children");
      for_each_number(children, visit);
    }
  }
}

// Goes below a process only if the visitor returns true for it.
template <typename Visit>
void for_each_descendant(const Fd& process, const Visit& visit, int depth = 0) {
  for_each_child(process, [&](pid_t pid) {
    const Fd child = open_process(pid);
    if (visit(pid, child) && child && depth < deepest) for_each_descendant(child, visit, depth + 1);
  });
}

}  // namespace

void require_tree_access() {
  if (access("/proc/thread-self/children", R_OK) != 0 || !send_signal(open_own_process(), 0)) {
    fail("keep track of the command's descendants, which needs /proc mounted and Linux 5.3 or later");
  }
}

Fd open_own_process() { return open_at(AT_FDCWD, "/proc/self"); }

std::vector<pid_t> children_of(const Fd& process) {
  std::vector<pid_t> children;
  for_each_child(process, [&](pid_t pid) { children.push_back(pid); });
  return children;
}

std::vector<int> pending_signals(const Fd& process) {
  constexpr std::string_view field = "\nShdPnd:\t";
  std::string status;
  std::array<char, 4096> block{};
  const Fd file = open_at(process.get(), "status");
  for (ssize_t size = 0; (size = read(file.get(), block.data(), block.size())) > 0;)
    status.append(block.data(), size);
  std::uint64_t mask = 0;
  if (const auto at = status.find(field); at != std::string::npos) {
    std::from_chars(&status[at + field.size()], &status.back(), mask, 16);
  }
  std::vector<int> signals;
  for (int signal = 1; mask != 0; ++signal, mask >>= 1U) {
    if ((mask & 1U) != 0) signals.push_back(signal);
  }
  return signals;
}

void terminate_descendants() {
  // All are found first: the children of one that obeys at once would move out of sight.
  std::vector<pid_t> descendants;
  for_each_descendant(open_own_process(), [&](pid_t pid, const Fd&) {
    descendants.push_back(pid);
    return true;
  });
  for (const pid_t pid : descendants) {
    const Fd process = open_process(pid);
    if (send_signal(process, SIGTERM)) send_signal(process, SIGCONT);
  }
}

KillReport kill_descendants(std::span<const pid_t> spared) noexcept {
  KillReport report;
  for_each_descendant(open_own_process(), [&](pid_t pid, const Fd& process) {
    if (std::ranges::find(spared, pid) != spared.end()) return false;
    report.found = true;
    if (!send_signal(process, SIGKILL) && errno == EPERM) report.refused = pid;
    return true;
  });
  return report;
}

}  // namespace zklock::os
