#include "os/process/tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <span>
#include <stdexcept>

#include "os/process/process.h"
#include "os/signals.h"

namespace zklock::os {
namespace {

using namespace std::chrono_literals;

Fd open_at(int directory, const char* name) noexcept {
  return Fd(openat(directory, name, O_RDONLY | O_CLOEXEC));
}

// "BEFORE123AFTER", without the heap.
Fd open_numbered(int directory, std::string_view before, pid_t number, std::string_view after) noexcept {
  std::array<char, 40> path{};
  char* end = std::to_chars(std::ranges::copy(before, path.data()).out, &path.back(), number).ptr;
  std::ranges::copy(after, end);
  return open_at(directory, path.data());
}

// Reads a list of children from an offset, and returns the offset of its end.
template <typename Visit>
off_t for_each_listed(const Fd& list, off_t offset, const Visit& visit) {
  std::array<char, 4096> text;
  pid_t number = 0;
  for (ssize_t size = 0; (size = pread(list.get(), text.data(), text.size(), offset)) > 0; offset += size) {
    for (const char c : std::span(text.data(), static_cast<std::size_t>(size))) {
      if (c == ' ') {
        visit(std::exchange(number, 0));
      } else {
        number = number * 10 + (c - '0');
      }
    }
  }
  return offset;
}

// As far as /proc shows them. Each thread has a list; readdir would allocate, which a handler must not.
template <typename Visit>
void for_each_child(pid_t parent, const Visit& visit) {
  const Fd tasks = open_numbered(AT_FDCWD, "/proc/", parent, "/task");
  alignas(dirent64) std::array<char, 1024> entries{};
  for (ssize_t size = 0; (size = getdents64(tasks.get(), entries.data(), 512)) > 0;) {
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + offset);
      offset += entry->d_reclen;
      if (entry->d_name[0] == '.') continue;
      for_each_listed(open_at(open_at(tasks.get(), entry->d_name).get(), "children"), 0, visit);
    }
  }
}

}  // namespace

Tree::Tree() {
  // A forked child has its parent's answer, and so needs no heap here.
  static const bool foreign = !proc_has_our_numbers();
  foreign_ = foreign;
  children_ = open_own_children();
  if (!foreign_) return;
  if (access("/proc/1/status", F_OK) != 0) {
    throw std::runtime_error(
        "cannot keep track of the command's descendants: /proc is an outer PID namespace's, and hides "
        "processes; mount one for this namespace, as unshare --mount-proc does");
  }
  reserve_ = open_at(AT_FDCWD, "/proc/self");
  if (!reserve_ || syscall(SYS_pidfd_send_signal, reserve_.get(), 0, nullptr, 0) != 0) {
    fail("signal the command's descendants through an outer PID namespace's /proc");
  }
}

void Tree::close() {
  children_.close();
  reserve_.close();
}

std::vector<pid_t> Tree::children() const {
  std::vector<pid_t> children;
  for_each_listed(children_, 0, [&](pid_t pid) { children.push_back(pid); });
  std::ranges::sort(children);
  return children;
}

void Tree::spare_child(pid_t pid) {
  const pid_t number = foreign_ ? number_in_proc(pid) : pid;
  spared_.insert(std::ranges::upper_bound(spared_, number), number);
}

void Tree::forget_reaped() noexcept {
  if (spared_.empty()) return;
  std::erase_if(spared_, [left = children()](pid_t pid) { return !std::ranges::binary_search(left, pid); });
}

bool Tree::is_spared(pid_t pid) const noexcept { return std::ranges::binary_search(spared_, pid); }

// Returns the errno, or 0.
int Tree::send(pid_t pid, int signal) const noexcept {
  if (!foreign_) return ::kill(pid, signal) == 0 ? 0 : errno;
  const Fd process = open_numbered(AT_FDCWD, "/proc/", pid, "");
  return process && syscall(SYS_pidfd_send_signal, process.get(), signal, nullptr, 0) == 0 ? 0 : errno;
}

bool Tree::is_gone() const { return std::ranges::includes(spared_, children()); }

void Tree::walk(const std::function<bool(pid_t)>& visit) const {
  std::set<pid_t> seen(spared_.begin(), spared_.end());
  std::vector<pid_t> found;
  const auto add = [&](pid_t pid) {
    if (seen.insert(pid).second) found.push_back(pid);
  };
  // The children of one that ends meanwhile come to us. A tree that forks and ends without pause must not
  // hold up its kill, so there is a limit.
  for (std::size_t round = 0, next = 0; round < 8; ++round) {
    for_each_listed(children_, 0, add);
    if (next == found.size()) return;
    for (; next < found.size(); ++next) {
      if (visit(found[next])) for_each_child(found[next], add);
    }
  }
}

pid_t Tree::own_number(pid_t listed) const { return foreign_ ? number_in_our_namespace(listed) : listed; }

void Tree::terminate(int signal, const std::set<pid_t>& have_had_it) const {
  // All are found first: the children of one that obeys at once would move out of sight.
  std::vector<pid_t> found;
  walk([&](pid_t pid) {
    found.push_back(pid);
    return true;
  });
  for (const pid_t pid : found) {
    if (have_had_it.contains(pid) || send(pid, signal) == 0) send(pid, SIGCONT);
  }
}

bool Tree::pass(Spares spares) noexcept {
  // Killed, and still to be looked below. What does not fit comes to us as an orphan.
  std::array<pid_t, 1024> killed;
  std::size_t count = 0;
  pid_t first = 0;
  Survivor refuser;
  // A parent goes first: it then can neither fork nor reap, so the numbers of its children stay theirs.
  const auto strike = [&](pid_t pid) {
    if (spares == Spares::yes && is_spared(pid)) return;
    if (first == 0) first = pid;
    const int error = send(pid, SIGKILL);
    if (error != 0 && error != ESRCH && error != ENOENT && refuser.pid == 0) refuser = {pid, error};
    if (count < killed.size()) killed[count++] = pid;
  };
  // Orphans join the end of the list meanwhile.
  const Instant until = now() + 50ms;
  off_t offset = 0;
  do {
    offset = for_each_listed(children_, offset, strike);
    if (count == 0) break;
    while (count > 0) for_each_child(killed[--count], strike);
  } while (now() < until);
  killing_since_ = first != 0 ? std::min(killing_since_, now()) : Instant::max();
  const bool stuck = first != 0 && now() - killing_since_ >= time_to_die;
  survivor_ = refuser.pid == 0 && stuck ? Survivor{first} : refuser;
  return first != 0;
}

bool Tree::kill(Spares spares) noexcept {
  if (passing_.exchange(true)) return true;
  pass_owed_ = now() < rested_;
  bool found = true;
  if (!pass_owed_) {
    const Instant before = processor_time();
    reserve_.close();
    found = pass(spares);
    if (foreign_) reserve_ = Fd(fcntl(children_.get(), F_DUPFD_CLOEXEC, 0));
    rested_ = now() + (processor_time() - before);
  }
  passing_ = false;
  return found;
}

void Tree::forget_survivors() {
  survivor_ = {};
  killing_since_ = Instant::max();
}

Instant Tree::next_pass() const {
  if (pass_owed_) return rested_;
  return now() + std::clamp<Instant>(now() - std::min(killing_since_, now()), 1ms, 200ms);
}

bool Tree::end(Instant patience) noexcept {
  const sigset_t child = signal_set({SIGCHLD});
  for (const Instant until = now() + patience;;) {
    while (waitpid(-1, nullptr, WNOHANG | __WALL) > 0) {
    }
    forget_reaped();
    if (!kill()) return true;
    if (now() >= until && !pass_owed_) return false;
    const timespec pause = to_timespec(std::max<Instant>(next_pass() - now(), {}));
    sigtimedwait(&child, nullptr, &pause);
  }
}

}  // namespace zklock::os
