#include "os/background.h"

#include <sys/socket.h>

#include <thread>

#include "os/signals.h"

namespace zklock::os {

Fd start_thread(std::function<void()> work) {
  auto [ours, theirs] = socket_pair(SOCK_SEQPACKET | SOCK_NONBLOCK);
  // These signals must interrupt the loop, not be handled beside it.
  const Blocked inherited{SIGCONT, SIGRTMAX};
  std::thread([work = std::move(work), done = std::move(theirs)] {
    work();
    // Closing would not do, as a child may have inherited the descriptor.
    send(done.get(), "", 1, MSG_NOSIGNAL);
  }).detach();
  return std::move(ours);
}

}  // namespace zklock::os
