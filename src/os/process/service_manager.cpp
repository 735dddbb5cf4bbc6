#include "os/process/service_manager.h"

#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <thread>
#include <vector>

#include "base/values.h"
#include "os/host.h"
#include "os/process/process.h"

namespace zklock::os {
namespace {

// The kernel's and systemd's limits for one message.
constexpr std::size_t most_descriptors = 253;
constexpr std::size_t longest_message = 4096;

struct alignas(cmsghdr) Control {
  std::array<char, CMSG_SPACE(sizeof(ucred)) + CMSG_SPACE(most_descriptors * sizeof(int))> bytes{};
};

Fd datagram_socket() { return Fd(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)); }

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

// Waits for one message. False once the socket has been shut down and is empty.
bool pass_on(int socket, bool takes_descriptors) {
  std::array<char, longest_message> state{};
  Control control;
  iovec text{state.data(), state.size()};
  // The credentials come first, and the kernel drops the descriptors that there is no room for.
  const std::size_t room = takes_descriptors ? sizeof control : CMSG_SPACE(sizeof(ucred));
  msghdr message{nullptr, 0, &text, 1, &control, room};
  const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
  // Even an empty message comes with credentials.
  if (size < 0 || message.msg_controllen == 0) return false;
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
  return true;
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
  }
  if (cmsghdr* header = CMSG_FIRSTHDR(&message)) {
    *header = {CMSG_LEN(descriptors.size_bytes()), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), descriptors.data(), descriptors.size_bytes());
  }
  sendmsg(datagram_socket().get(), &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool service_manager_listens() { return names_this_process("SYSTEMD_EXEC_PID") && variable("NOTIFY_SOCKET"); }

NotifyRelay::NotifyRelay() : socket_(datagram_socket()) {
  const int fd = socket_.get();
  const int on = 1;
  sockaddr_un own{AF_UNIX, {}};
  auto* name = reinterpret_cast<sockaddr*>(&own);
  socklen_t size = sizeof own;
  // Given no name, the kernel chooses an abstract one.
  if (setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
      bind(fd, name, sizeof own.sun_family) != 0 || getsockname(fd, name, &size) != 0)
    return;
  address_ = '@' + std::string(own.sun_path + 1);
  std::promise<void> apart;
  const std::future<void> is_apart = apart.get_future();
  std::packaged_task<void()> relaying([fd, apart = std::move(apart)]() mutable {
    // With a table of its own, what it receives is in none that a fork copies. A filter may forbid that.
    const bool has_own_table = unshare(CLONE_FILES) == 0;
    apart.set_value();
    while (pass_on(fd, has_own_table)) continue;
  });
  drained_ = relaying.get_future();
  std::thread(std::move(relaying)).detach();
  is_apart.wait();
}

NotifyRelay::~NotifyRelay() {
  if (drained_.valid() && shutdown(socket_.get(), SHUT_RD) == 0) drained_.wait_for(std::chrono::seconds(1));
}

}  // namespace zklock::os
