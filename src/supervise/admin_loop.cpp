#include "supervise/admin_loop.h"

#include <unistd.h>

#include "base/result.h"
#include "os/signals.h"
#include "supervise/printer.h"
#include "zk/link.h"

namespace zklock::supervise {

core::Outcome run_admin(core::Admin& admin, const zk::Endpoint& endpoint, core::Level verbosity,
                        const std::function<void()>& publish) {
  // OpenSSL writes to its socket with write(2).
  const sigset_t broken_pipe = os::signal_set({SIGPIPE});
  sigprocmask(SIG_BLOCK, &broken_pipe, nullptr);
  zk::Link link(endpoint);
  for (std::vector<core::LinkEvent> events;;) {
    const core::Work work = admin.step(zk::now(), events);
    for (const core::Action& action : work.actions) {
      if (const auto* request = std::get_if<core::LinkAction>(&action)) link.perform(*request);
      if (is<core::Publish>(action)) publish();
      const auto* say = std::get_if<core::Say>(&action);
      if (say != nullptr && say->level <= verbosity) complain(say->text);
    }
    if (work.done) return admin.outcome();
    os::Poller poller;
    poller.wake_at(work.wake.time_since_epoch());
    link.prepare(poller);
    printer().prepare(poller);
    // Asked for no event, it reports only that the reader has gone.
    if (publish) poller.watch(STDOUT_FILENO, 0);
    poller.wait();
    if (poller.events(STDOUT_FILENO) != 0) os::die_of(SIGPIPE);
    printer().flush();
    events = link.collect(poller);
  }
}

}  // namespace zklock::supervise
