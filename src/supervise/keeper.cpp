#include "supervise/keeper.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <exception>

#include "core/call/call.h"
#include "os/host.h"
#include "os/process/alarm.h"
#include "os/process/linger.h"
#include "os/process/process.h"
#include "os/process/tree.h"
#include "supervise/children.h"
#include "supervise/event_log.h"
#include "supervise/printer.h"
#include "zk/link.h"

namespace zklock::supervise {
namespace {

using namespace std::chrono_literals;
using Kind = Message::Kind;
using core::CommandState;

// So that the descriptors of a caller that has gone are not held open, nor its directory busy.
void leave_caller(const Setup& setup, const FrontLink& front) {
  os::close_all_but({front.channel.fd(), front.lifeline.get(), setup.pid_watch.get(), event_log().fd()});
  os::check(chdir("/"), "change directory");
}

// Other signals come through the front. But that of a keeper which detaches does not stay.
sigset_t signals_heard(const Setup& setup) {
  if (setup.plan.detaches()) return os::signal_set({SIGTERM, SIGINT, SIGHUP});
  return os::signal_set({SIGCHLD});
}

core::Plan with_own_seed(core::Plan plan) {
  plan.session.seed = os::random_number();
  return plan;
}

class Keeper {
 public:
  Keeper(const Setup& setup, FrontLink& front, os::Tree& tree)
      : setup_(setup),
        front_(front),
        caller_group_(getpgrp()),
        children_(setup, front.caller, tree, [this](const std::string& text) { say(text); }),
        signals_(signals_heard(setup)),
        alarm_(tree),
        link_(setup.endpoint, front.shared.session),
        call_(with_own_seed(setup.plan), setup.legacy, zk::now()) {}

  // Ends the process there and then: the front is waiting, and the kernel tidies up faster.
  [[noreturn]] void run() {
    for (;;) {
      const core::Work work = call_.step(zk::now(), std::exchange(events_, {}));
      const core::Guard guard = call_.guard();
      alarm_.set(guard.wake.time_since_epoch(), guard.kill.time_since_epoch());
      update_shared();
      for (const core::Action& action : work.actions)
        std::visit([this](const auto& each) { perform(each); }, action);
      if (work.done) break;
      await_events(std::min({work.wake, feed_watchdog(), ask_for_witness()}));
    }
    front_.shared.checkpoint.finished = true;
    children_.dismiss();
    own_printer_.finish();
    os::linger_over(link_.abandoned(), 1min, front_.caller.priority);
    _exit(0);
  }

 private:
  void update_shared() {
    const core::Checkpoint checkpoint = call_.checkpoint();
    // The front must first take note of what hooks have left with it, or it would kill that in our stead.
    if (setup_.plan.purpose == core::Purpose::lead && checkpoint.has_tree &&
        !front_.shared.checkpoint.has_tree && !setup_.legacy.inherited) {
      catch_up_with_front();
    }
    front_.shared.session = link_.key();
    front_.message.set(call_.message());
    front_.shared.checkpoint = checkpoint;
  }

  // Returns when that is next due. While the command of a plain run lives, the watchdog is its own.
  Time feed_watchdog() {
    const bool commands_turn = setup_.plan.purpose == core::Purpose::run && command_started_ &&
                               children_.command_state() != CommandState::absent;
    if (!setup_.watchdog || commands_turn) return never;
    if (zk::now() < next_feed_) return next_feed_;
    front_.channel.send({Kind::alive});
    return next_feed_ = zk::now() + std::max<Duration>(*setup_.watchdog / 3, 10ms);
  }

  // Likewise. It would add over a twentieth to the shortest runs, so it comes a moment late.
  Time ask_for_witness() {
    if (zk::now() < witness_due_) return witness_due_;
    if (front_.shared.command != CommandState::absent) front_.channel.send({Kind::witness});
    return witness_due_ = never;
  }

  // A leader whose front was killed still has to tell how on-demote went.
  void say(const std::string& text) {
    if (!front_.channel.send({.kind = Kind::say, .text = text}) && setup_.plan.purpose == core::Purpose::lead)
      own_printer_.say(text);
  }

  std::vector<int> unshared() const {
    std::vector<int> descriptors = link_.descriptors();
    descriptors.insert(descriptors.end(), {front_.channel.fd(), front_.lifeline.get(), event_log().fd()});
    return descriptors;
  }

  // Put off until the handshake is on its way, which then costs no time of its own. It comes before any hook,
  // and before the core can hear of a connection.
  void settle_in() {
    if (std::exchange(settled_, true)) return;
    children_.park(unshared());
    // Only now, with the command forked: it is to stay with the caller's terminal.
    os::check(setsid(), "start a session");
    // A stopped keeper must notice the front's death too.
    prctl(PR_SET_PDEATHSIG, SIGCONT);
    os::set_signal_mask(os::all_signals_but({SIGCONT}));
  }

  void await_events(Time wake) {
    os::Poller poller;
    poller.wake_at(events_.empty() && settled_ ? wake.time_since_epoch() : os::Instant{});
    poller.watch(front_.channel.fd());
    poller.watch(signals_.fd());
    if (!pid_ended_) poller.watch(setup_.pid_watch.get());
    children_.prepare(poller);
    link_.prepare(poller);
    poller.wait();

    for (auto& event : link_.collect(poller)) events_.emplace_back(std::move(event));
    settle_in();
    if (poller.events(front_.channel.fd()) != 0) hear_front();
    if (poller.events(setup_.pid_watch.get()) != 0) {
      pid_ended_ = true;
      events_.emplace_back(core::PidEnded{});
    }
    const auto arrival = poller.events(signals_.fd()) != 0 ? signals_.take() : std::nullopt;
    if (arrival && arrival->signal != SIGCHLD) {
      events_.emplace_back(core::Signalled{arrival->signal, os::is_ignored(arrival->signal)});
    }
    hear_children(arrival.has_value());
  }

  void hear_children(bool changed) {
    std::vector<core::Event> news;
    children_.collect(news, changed);
    for (const core::Event& event : news) {
      const auto* exited = std::get_if<core::Exited>(&event);
      if (exited == nullptr || exited->role != core::Role::command) continue;
      // Whether leftovers may stay, and what is recorded or said, depends on signals that the front may still
      // have.
      if (children_.has_children() || setup_.plan.judges_command()) fetch_signals();
    }
    if (news.empty()) return;
    const CommandState command = children_.command_state();
    if (std::exchange(front_.shared.command, command) != command && command == CommandState::stopped) {
      front_.channel.send({Kind::look});
    }
    events_.insert(events_.end(), news.begin(), news.end());
  }

  // Returns whether a pong was among the messages.
  bool hear_front() {
    bool pong = false;
    while (const auto message = front_.channel.receive()) {
      pong |= message->kind == Kind::pong;
      token_printed_ |= message->kind == Kind::printed;
      if (message->kind == Kind::printed) events_.emplace_back(core::TokenPrinted{});
      if (message->kind == Kind::closed && !token_printed_) events_.emplace_back(core::FrontGone{});
      if (message->kind == Kind::emptied) events_.emplace_back(core::TreeEmpty{});
      if (message->kind == Kind::signal) hear_signal(message->signal, message->flag);
    }
    return pong;
  }

  void hear_signal(int signal, bool in_group) {
    using To = core::Spread::To;
    const auto sender = signal == SIGCONT || setup_.plan.detaches() ? std::nullopt : os::take_signal(signal);
    // PID 1 is an ancestor though /proc may hide it.
    const To to = spread_.judge(
        signal, {in_group, sender.has_value(), sender && (*sender == 1 || os::is_ancestor(*sender))});
    bool delivered = to == To::all || (to == To::group && children_.command_in_group(caller_group_));
    if (signal == SIGCONT) delivered = in_group && children_.command_state() != CommandState::stopped;
    if (signal == SIGTERM && to != To::front)
      children_.note_term(to == To::group ? std::optional(caller_group_) : std::nullopt);
    events_.emplace_back(core::Signalled{signal, os::is_ignored(signal), delivered});
  }

  // Bounded, as the front may be stopped.
  void catch_up_with_front() {
    front_.channel.send({Kind::ping});
    for (const os::Instant until = os::now() + 100ms;
         !hear_front() && front_.channel.fd() >= 0 && os::now() < until;) {
      os::Poller poller;
      poller.watch(front_.channel.fd());
      poller.wake_at(until);
      poller.wait();
    }
  }

  // Those that the front has not read yet, and then those that it has.
  void fetch_signals() {
    for (const int signal : os::pending_signals(front_.front_status)) {
      events_.emplace_back(core::Signalled{signal, os::is_ignored(signal), true});
    }
    catch_up_with_front();
  }

  void perform(const core::LinkAction& action) { link_.perform(action); }
  void perform(const core::Log& event) {
    if (setup_.plan.logs) event_log().add(event);
  }
  void perform(const core::Forward& forward) { children_.forward(forward.signal); }
  void perform(const core::EndTree& end) { children_.end_tree(end); }
  void perform(const core::Survey& survey) { events_.emplace_back(children_.survey(survey.sought)); }
  void perform(const core::KillHook& hook) { children_.kill_hook(hook.role); }

  void perform(const core::Publish& /*token*/) {
    front_.shared.granted = true;
    front_.channel.send({Kind::look});
  }

  void perform(const core::Start& start) {
    settle_in();
    children_.start(start, unshared());
    if (start.role != core::Role::command) return;
    command_started_ = true;
    witness_due_ = zk::now() + 1500us;
  }

  void perform(const core::Say& message) {
    if (message.level <= setup_.verbosity) say(message.text);
  }

  void perform(const core::LookAt& look) {
    const auto pid = static_cast<pid_t>(look.pid);
    events_.emplace_back(core::Seen{look.pid, os::is_running(pid), os::is_ancestor(pid)});
  }

  void perform(const core::Show& show) {
    front_.channel.send({.kind = Kind::show, .text = show.text});
    // The line must be gone before the command prints.
    if (show.text.empty()) catch_up_with_front();
  }

  void perform(const core::Announce& role) {
    front_.channel.send({.kind = Kind::announce, .text = role.text});
  }

  const Setup& setup_;
  FrontLink& front_;
  pid_t caller_group_;
  Children children_;
  os::SignalQueue signals_;
  os::Alarm alarm_;
  zk::Link link_;
  core::Call call_;
  core::Spread spread_;
  std::vector<core::Event> events_;
  Printer own_printer_;
  Time next_feed_;
  Time witness_due_ = never;
  bool settled_ = false;
  bool command_started_ = false;
  bool pid_ended_ = false;
  bool token_printed_ = false;
};

}  // namespace

void run_keeper(const Setup& setup, FrontLink front) noexcept {
  std::optional<os::Tree> tree;
  try {
    os::set_signal_mask(os::all_signals_but({}));
    // Nothing with "zklock" in it: "pkill -9 -f zklock" should leave one of the two to clean up. One that
    // detaches has nothing to clean up, and is all that ps can show of the hold.
    if (setup.plan.detaches()) {
      os::set_name("zk-keeper");
      leave_caller(setup, front);
    } else {
      os::set_title("zk-keeper");
    }
    Keeper(setup, front, tree.emplace()).run();
  } catch (const std::exception& error) {
    // The front finds the checkpoint unfinished, and takes over. But it may be dead.
    if (tree) tree->spare({});
    if (tree) tree->end(1s);
    front.channel.send({.kind = Kind::say, .text = error.what()});
    _exit(1);
  }
}

}  // namespace zklock::supervise
