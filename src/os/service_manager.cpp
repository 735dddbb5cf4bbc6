#include "os/service_manager.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <vector>

#include "base/values.h"
#include "os/host.h"
#include "os/process.h"

namespace zklock::os {
namespace {

// The kernel's and systemd's limits for one message.
constexpr std::size_t most_descriptors = 253;
constexpr std::size_t longest_message = 4096;

struct alignas(cmsghdr) Control {
  std::array<char, CMSG_SPACE(sizeof(ucred)) + CMSG_SPACE(most_descriptors * sizeof(int))> bytes{};
};

Fd datagram_socket() { return Fd(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)); }

// Were another process to become the main one, systemd would stop listening to this.
std::string without_main_pid(std::string_view state) {
  std::string kept;
  while (!state.empty()) {
    const std::string_view line = state.substr(0, std::min(state.find('\n'), state.size() - 1) + 1);
    if (!line.starts_with("MAINPID")) kept += line;
    state.remove_prefix(line.size());
  }
  return kept;
}

}  // namespace

bool names_this_process(const std::string& name) { return variable(name) == std::to_string(getpid()); }

std::optional<Duration> watchdog_timeout() {
  const auto microseconds = parse_number(variable("WATCHDOG_USEC").value_or(""), 1, longest_duration.count());
  if (!microseconds || (variable("WATCHDOG_PID") && !names_this_process("WATCHDOG_PID"))) return std::nullopt;
  return Duration(*microseconds);
}

void notify_service_manager(std::string_view state, std::span<const int> descriptors) {
  const std::string path = variable("NOTIFY_SOCKET").value_or("");
  sockaddr_un address{AF_UNIX, {}};
  if (path.empty() || path.size() >= sizeof address.sun_path) return;
  path.copy(address.sun_path, path.size());
  if (path[0] == '@') address.sun_path[0] = '\0';
  iovec text{const_cast<char*>(state.data()), state.size()};
  msghdr message{&address, static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()), &text, 1};
  Control control;
  if (!descriptors.empty()) {
    message.msg_control = &control;
    message.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
    *CMSG_FIRSTHDR(&message) = {CMSG_LEN(descriptors.size_bytes()), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), descriptors.data(), descriptors.size_bytes());
  }
  sendmsg(datagram_socket().get(), &message, MSG_NOSIGNAL);
}

NotifyRelay::NotifyRelay() {
  if (!names_this_process("SYSTEMD_EXEC_PID") || !variable("NOTIFY_SOCKET")) return;
  socket_ = datagram_socket();
  const int on = 1;
  sockaddr_un own{AF_UNIX, {}};
  auto* name = reinterpret_cast<sockaddr*>(&own);
  socklen_t size = sizeof own;
  // Given no name, the kernel chooses an abstract one.
  if (setsockopt(fd(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) == 0 &&
      bind(fd(), name, sizeof own.sun_family) == 0 && getsockname(fd(), name, &size) == 0) {
    address_ = '@' + std::string(own.sun_path + 1);
  }
}

void NotifyRelay::pass_on() const {
  // The bound keeps a flood from starving the rest of the loop.
  for (int count = 0; socket_ && count < 64; ++count) {
    std::array<char, longest_message> state{};
    Control control;
    iovec text{state.data(), state.size()};
    msghdr message{nullptr, 0, &text, 1, &control, sizeof control};
    const ssize_t size = recvmsg(fd(), &message, MSG_CMSG_CLOEXEC);
    if (size < 0) return;
    ucred sender{0, static_cast<uid_t>(-1)};
    std::vector<int> descriptors;
    for (cmsghdr* part = CMSG_FIRSTHDR(&message); part != nullptr; part = CMSG_NXTHDR(&message, part)) {
      if (part->cmsg_type == SCM_CREDENTIALS) std::memcpy(&sender, CMSG_DATA(part), sizeof sender);
      if (part->cmsg_type != SCM_RIGHTS) continue;
      descriptors.resize((part->cmsg_len - CMSG_LEN(0)) / sizeof(int));
      std::memcpy(descriptors.data(), CMSG_DATA(part), descriptors.size() * sizeof(int));
    }
    // Anybody can write to an abstract socket. Of a sender that has ended, only the user is known.
    const bool is_ours =
        descends_from(sender.pid, getpid()) || (sender.uid == getuid() && !is_running(sender.pid));
    const std::string kept = without_main_pid({state.data(), static_cast<std::size_t>(size)});
    if (is_ours && !kept.empty() && (message.msg_flags & MSG_TRUNC) == 0)
      notify_service_manager(kept, descriptors);
    for (const int descriptor : descriptors) close(descriptor);
  }
}

}  // namespace zklock::os
