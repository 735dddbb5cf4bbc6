#include "os/process/linger.h"

#include <poll.h>
#include <unistd.h>

#include "os/fd.h"
#include "os/process/process.h"
#include "os/signals.h"

namespace zklock::os {

void linger_over(int socket, std::chrono::seconds limit, const CallerPriority& priority) noexcept {
  pollfd end{socket, POLLRDHUP, 0};
  if (socket < 0 || poll(&end, 1, 0) != 0 || fork() != 0) return;
  priority.restore();
  set_title("zk-linger");
  close_all_but({socket});
  set_signal_mask(signal_set({}));
  if (chdir("/") == 0) poll(&end, 1, static_cast<int>(limit / std::chrono::milliseconds(1)));
  _exit(0);
}

}  // namespace zklock::os
