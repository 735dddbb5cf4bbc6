#include "os/process/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>

#include "base/text.h"
#include "os/process/child.h"

namespace zklock::os {
namespace {

constexpr const char* tracking =
    "keep track of the command's descendants, which needs /proc and a free descriptor";

std::span<char> command_line;

Fd open_in_proc(const std::string& path) { return Fd(open(("/proc/" + path).c_str(), O_RDONLY | O_CLOEXEC)); }

Fd status_of(pid_t listed) { return open_in_proc(std::to_string(listed) + "/status"); }

// The rest of the line "NAME:\t...", or nothing. The list of groups can make the file any length.
std::string field_of(const Fd& file, std::string_view name) {
  std::string text = "\n";
  std::array<char, 4096> block;
  for (ssize_t size = 0;
       (size = pread(file.get(), block.data(), block.size(), static_cast<off_t>(text.size() - 1))) > 0;) {
    text.append(block.data(), size);
  }
  const std::string lead = '\n' + std::string(name) + ":\t";
  const auto at = text.find(lead);
  if (at == std::string::npos) return {};
  text.erase(0, at + lead.size());
  return text.substr(0, text.find('\n'));
}

template <typename Number>
Number number_of(std::string_view text, int base = 10) {
  Number number = 0;
  std::from_chars(text.begin(), text.end(), number, base);
  return number;
}

}  // namespace

// The line has our number in each namespace from that of /proc inwards. Two of them could be equal.
bool proc_has_our_numbers() { return field_of(open_own_status(), "NSpid").find('\t') == std::string::npos; }

pid_t number_in_proc(pid_t pid) {
  const Fd process = watch_process(pid);
  const Fd facts = open_in_proc("self/fdinfo/" + std::to_string(process.get()));
  if (!facts) fail("find process " + std::to_string(pid) + " in /proc");
  return number_of<pid_t>(field_of(facts, "Pid"));
}

pid_t number_in_our_namespace(pid_t listed) {
  const std::size_t depth = split(field_of(open_in_proc("self/status"), "NSpid"), '\t').size();
  const auto numbers = split(field_of(status_of(listed), "NSpid"), '\t');
  return numbers.size() >= depth && !numbers[0].empty() ? number_of<pid_t>(numbers[depth - 1]) : -1;
}

std::string process_name(pid_t listed) { return field_of(status_of(listed), "Name"); }

Fd open_own_children() {
  if (Fd list = open_in_proc("thread-self/children")) return list;
  if (errno == ENOENT && open_in_proc("thread-self/status")) {
    throw std::runtime_error(
        "cannot keep track of the command's descendants: this kernel was built without CONFIG_PROC_CHILDREN; "
        "use one that has it");
  }
  fail(tracking);
}

Fd open_own_status() {
  if (Fd status = open_in_proc("self/status")) return status;
  fail(tracking);
}

std::vector<int> pending_signals(const Fd& status) {
  std::vector<int> signals;
  auto mask = number_of<std::uint64_t>(field_of(status, "ShdPnd"), 16);
  for (int signal = 1; mask != 0; ++signal, mask >>= 1U) {
    if ((mask & 1U) != 0) signals.push_back(signal);
  }
  return signals;
}

bool is_running(pid_t pid) {
  const Fd process(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
  if (!process) return errno != ESRCH && errno != EINVAL && errno != ENOENT;
  pollfd ended{process.get(), POLLIN, 0};
  return poll(&ended, 1, 0) != 1;
}

bool is_ancestor(pid_t pid) { return descends_from(getppid(), pid); }

bool descends_from(pid_t process, pid_t pid) {
  pid_t each = process;
  while (each > 0 && each != pid) {
    each = number_of<pid_t>(field_of(status_of(each), "PPid"));
  }
  return each > 0;
}

void remember_command_line(int argc, char** argv) {
  if (argc > 0) command_line = {argv[0], argv[argc - 1] + std::strlen(argv[argc - 1])};
}

void set_name(const char* name) { prctl(PR_SET_NAME, name); }

void set_title(const char* title) {
  set_name(title);
  std::ranges::fill(command_line, '\0');
  std::string_view(title).copy(command_line.data(), command_line.size());
}

}  // namespace zklock::os
