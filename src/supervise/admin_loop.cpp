#include "supervise/admin_loop.h"

#include <unistd.h>

#include "base/result.h"
#include "os/signals.h"
#include "supervise/event_log.h"
#include "supervise/printer.h"

namespace zklock::supervise {
namespace {

// False once it has ended.
bool take_step(Errand& errand, const std::vector<core::LinkEvent>& events, os::Poller& next) {
  const core::Work work = errand.admin.step(zk::now(), events);
  for (const core::Action& action : work.actions) {
    if (const auto* request = std::get_if<core::LinkAction>(&action)) errand.link.perform(*request);
    if (is<core::Log>(action)) event_log().await_room();
    if (const auto* event = std::get_if<core::Log>(&action)) event_log().add(*event);
    if (const auto* show = std::get_if<core::Show>(&action)) printer().show(show->text);
    if (is<core::Publish>(action)) errand.publish();
    const auto* say = std::get_if<core::Say>(&action);
    if (say != nullptr && say->level <= errand.verbosity) complain(say->text);
  }
  if (work.done) {
    if (errand.end) errand.end(errand.admin.outcome());
    return false;
  }
  next.wake_at(work.wake.time_since_epoch());
  errand.link.prepare(next);
  // Asked for no event, it reports only that the reader has gone.
  if (errand.publish) next.watch(STDOUT_FILENO, 0);
  return true;
}

}  // namespace

void run_errands(std::deque<Errand>& errands) {
  // OpenSSL writes to its socket with write(2).
  const sigset_t broken_pipe = os::signal_set({SIGPIPE});
  sigprocmask(SIG_BLOCK, &broken_pipe, nullptr);
  std::vector<Errand*> going;
  going.reserve(errands.size());
  for (Errand& errand : errands) going.push_back(&errand);
  for (std::optional<os::Poller> last;;) {
    os::Poller next;
    std::erase_if(going, [&](Errand* errand) {
      return !take_step(*errand, last ? errand->link.collect(*last) : std::vector<core::LinkEvent>(), next);
    });
    if (going.empty()) return;
    printer().prepare(next);
    next.wait();
    if (next.events(STDOUT_FILENO) != 0) os::die_of(SIGPIPE);
    printer().flush();
    last = std::move(next);
  }
}

}  // namespace zklock::supervise
