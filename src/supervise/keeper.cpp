#include "supervise/keeper.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <exception>

#include "core/contender.h"
#include "os/alarm.h"
#include "os/host.h"
#include "os/tree.h"
#include "supervise/workload.h"
#include "zk/link.h"

namespace zklock::supervise {
namespace {

using namespace std::chrono_literals;
using Kind = Message::Kind;

// So that the descriptors of a caller that has gone are not held open, nor its directory busy.
void leave_caller(const Job& job, const Kinship& kin) {
  os::close_all_but({kin.channel.fd(), kin.lifeline.get(), job.owner.get()});
  os::check(chdir("/"), "change directory");
}

// Other signals come through the front. But that of an acquire does not stay.
sigset_t signals_heard(const Job& job) {
  if (job.plan.purpose == core::Purpose::acquire) return os::signal_set({SIGTERM, SIGINT, SIGHUP});
  return os::signal_set({SIGCHLD});
}

core::Plan with_own_seed(core::Plan plan) {
  plan.session.seed = os::random_number();
  return plan;
}

class Keeper {
 public:
  Keeper(const Job& job, Kinship& kin)
      : job_(job),
        kin_(kin),
        caller_group_(getpgrp()),
        workload_(job, kin.signals,
                  [this](const std::string& text) { kin_.channel.send({.kind = Kind::say, .text = text}); }),
        signals_(signals_heard(job)),
        link_(job.endpoint, kin.ledger.session),
        contender_(with_own_seed(job.plan), zk::now()) {}

  // Ends the process there and then: the front is waiting, and the kernel tidies up faster.
  [[noreturn]] void run() {
    for (;;) {
      const core::Step step = contender_.step(zk::now(), std::exchange(events_, {}));
      const core::Guard guard = contender_.guard();
      alarm_.set(guard.wake.time_since_epoch(), guard.kill.time_since_epoch());
      kin_.ledger.session = link_.key();
      kin_.ledger.estate = contender_.estate();
      kin_.ledger.outcome = contender_.outcome();
      for (const core::Action& action : step.actions)
        std::visit([this](const auto& each) { perform(each); }, action);
      if (step.done) break;
      await_events(step.wake);
    }
    kin_.ledger.finished = true;
    workload_.dismiss();
    _exit(0);
  }

 private:
  // Put off until the handshake is on its way, which then costs no time of its own. It comes before any hook,
  // and before the core can hear of a connection.
  void settle_in() {
    if (std::exchange(settled_, true)) return;
    std::vector<int> unshared = link_.descriptors();
    unshared.insert(unshared.end(), {kin_.channel.fd(), kin_.lifeline.get()});
    workload_.park(unshared);
    // Only now, with the command forked: it is to stay with the caller's terminal.
    os::check(setsid(), "start a session");
    // A stopped keeper must notice the front's death too.
    prctl(PR_SET_PDEATHSIG, SIGCONT);
    os::set_signal_mask(os::all_signals_but({SIGCONT}));
  }

  void await_events(core::Time wake) {
    os::Poller poller;
    poller.wake_at(events_.empty() && settled_ ? wake.time_since_epoch() : os::Instant{});
    poller.watch(kin_.channel.fd());
    poller.watch(signals_.fd());
    if (!owner_gone_) poller.watch(job_.owner.get());
    workload_.prepare(poller);
    link_.prepare(poller);
    poller.wait();

    for (auto& event : link_.collect(poller)) events_.emplace_back(std::move(event));
    settle_in();
    if (poller.events(kin_.channel.fd()) != 0) hear_front();
    if (poller.events(job_.owner.get()) != 0) {
      owner_gone_ = true;
      events_.emplace_back(core::OwnerGone{});
    }
    const auto arrival = poller.events(signals_.fd()) != 0 ? signals_.take() : std::nullopt;
    if (arrival && arrival->signal != SIGCHLD) {
      events_.emplace_back(core::Signalled{arrival->signal, os::is_ignored(arrival->signal)});
    }
    hear_children(arrival.has_value());
  }

  void hear_children(bool changed) {
    std::vector<core::Event> news;
    workload_.collect(news, changed);
    for (const core::Event& event : news) {
      const auto* exited = std::get_if<core::Exited>(&event);
      if (exited == nullptr) continue;
      // Whether leftovers may stay depends on signals that the front may not have passed on yet.
      if (exited->role == core::Role::command && workload_.has_children()) fetch_signals();
      if (exited->role == core::Role::on_follow) spare_bystanders();
    }
    events_.insert(events_.end(), news.begin(), news.end());
  }

  // Returns whether a pong was among the messages.
  bool hear_front() {
    bool pong = false;
    while (const auto message = kin_.channel.receive()) {
      pong |= message->kind == Kind::pong;
      detached_ |= message->kind == Kind::detach;
      if (message->kind == Kind::closed && !detached_) events_.emplace_back(core::FrontGone{});
      if (message->kind == Kind::signal) {
        events_.emplace_back(core::Signalled{message->signal, os::is_ignored(message->signal),
                                             message->flag && workload_.command_in_group(caller_group_)});
      }
    }
    return pong;
  }

  // Bounded, as the front may be stopped.
  void catch_up_with_front() {
    kin_.channel.send({Kind::ping});
    for (const os::Instant until = os::now() + 100ms;
         !hear_front() && kin_.channel.fd() >= 0 && os::now() < until;) {
      os::Poller poller;
      poller.watch(kin_.channel.fd());
      poller.wake_at(until);
      poller.wait();
    }
  }

  // Those that the front has not read yet, and then those that it has.
  void fetch_signals() {
    for (const int signal : os::pending_signals(kin_.front_process)) {
      events_.emplace_back(core::Signalled{signal, os::is_ignored(signal), true});
    }
    catch_up_with_front();
  }

  // What earlier hooks left behind has gone to the front, which must not kill it in our stead.
  void spare_bystanders() {
    if (job_.plan.purpose == core::Purpose::lead) kin_.ledger.spare(os::children_of(kin_.front_process));
  }

  void perform(const core::LinkAction& action) { link_.perform(action); }
  void perform(const core::Forward& forward) { workload_.forward(forward.signal); }
  void perform(core::Sweep how) { workload_.sweep(how); }
  void perform(const core::KillHook& hook) { workload_.kill_hook(hook.role); }

  void perform(const core::Publish& /*token*/) {
    kin_.ledger.granted = true;
    kin_.channel.send({Kind::look});
  }

  void perform(const core::Start& start) {
    settle_in();
    if (!workload_.adopting()) spare_bystanders();
    workload_.start(start);
  }

  void perform(const core::Say& say) {
    if (say.level <= job_.verbosity) kin_.channel.send({.kind = Kind::say, .text = say.text});
  }

  void perform(const core::Show& show) {
    kin_.channel.send({.kind = Kind::show, .text = show.text});
    // The line must be gone before the command prints.
    if (show.text.empty()) catch_up_with_front();
  }

  void perform(const core::Announce& role) {
    kin_.channel.send({.kind = Kind::announce, .flag = role.ready, .text = role.text});
  }

  const Job& job_;
  Kinship& kin_;
  pid_t caller_group_;
  Workload workload_;
  os::SignalQueue signals_;
  os::Alarm alarm_;
  zk::Link link_;
  core::Contender contender_;
  std::vector<core::Event> events_;
  bool settled_ = false;
  bool owner_gone_ = false;
  bool detached_ = false;
};

}  // namespace

void run_keeper(const Job& job, Kinship kin) noexcept {
  try {
    os::set_signal_mask(os::all_signals_but({}));
    // Not a name with "zklock" in it: "pkill -9 zklock" should leave one of the two to clean up.
    prctl(PR_SET_NAME, "zk-keeper");
    if (job.plan.purpose == core::Purpose::acquire) leave_caller(job, kin);
    Keeper(job, kin).run();
  } catch (const std::exception& error) {
    // The front finds the ledger unfinished, and takes over. But it may be dead.
    os::kill_descendants();
    kin.channel.send({.kind = Kind::say, .text = error.what()});
    _exit(1);
  }
}

}  // namespace zklock::supervise
