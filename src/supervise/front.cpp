#include "supervise/front.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/front/restart_policy.h"
#include "os/process/child.h"
#include "os/process/process.h"
#include "os/process/service_manager.h"
#include "os/process/terminal.h"
#include "os/process/tree.h"
#include "os/process/witness.h"
#include "os/shared.h"
#include "supervise/event_log.h"
#include "supervise/keeper.h"
#include "supervise/killer.h"
#include "supervise/printer.h"

namespace zklock::supervise {
namespace {

using namespace std::chrono_literals;
using Kind = Message::Kind;
using core::CommandState;
using core::JobControl;

class Front {
 public:
  explicit Front(Setup& setup) : setup_(setup), signals_(os::all_signals_but({})), killer_(tree_, complain) {
    os::set_signal_mask(os::all_signals_but({}));
    os::become_subreaper();
    if (setup.plan.purpose == core::Purpose::run && os::service_manager_listens())
      setup.notify_socket = relay_.emplace().address();
  }

  core::Outcome run() {
    for (core::RestartPolicy::Next next{.starts_keeper = true}; next.starts_keeper;) {
      if (setup_.legacy.inherited) take_over(next);
      if (!setup_.legacy.inherited) start_afresh();
      next = policy_.keeper_ended(keeper_signal_, message_.get());
      if (next.restores_terminal) terminal_.restore();
    }
    return policy_.outcome();
  }

 private:
  void start_afresh() {
    // Children from before ("daemon & exec zklock"), or that hooks have left, are none of the lock's.
    tree_.spare(os::reap().children_left ? tree_.children() : std::vector<pid_t>());
    shared_->session = {};
    attend_keeper();
  }

  // The front kills, while another keeper keeps the lock until it hears that the tree is gone.
  void take_over(const core::RestartPolicy::Next& next) {
    // Most trees are gone at once, and one may have used up the processes that this user can have.
    if (next.kills_tree) tree_.end(100ms);
    if (!next.message.empty()) complain(next.message);
    if (next.kills_tree) killer_.begin();
    try {
      attend_keeper();
    } catch (const std::exception& error) {
      complain(error.what());
    }
    killer_.stop();
    if (!shared_->checkpoint.finished && !tree_.end()) {
      complain(explain(tree_.survivor()) + "; the lock expires without it, so end it yourself");
    }
  }

  void attend_keeper() {
    auto [channel, keepers_channel] = Channel::make();
    auto [lifeline, keepers_lifeline] = os::socket_pair(SOCK_STREAM);
    shared_->granted = false;
    shared_->command = setup_.parks_command() ? CommandState::running : CommandState::absent;
    keeper_ = os::check(fork(), "start the keeper");
    if (keeper_ == 0) {
      channel.close();
      lifeline.close();
      // Its room is for the keeper's own list of children.
      tree_.close();
      run_keeper(setup_, {std::move(keepers_channel), std::move(keepers_lifeline), status_, caller_, *shared_,
                          message_});
    }
    keepers_channel.close();
    // A front that is stopped must notice the keeper's death too.
    os::resume_on_activity(lifeline);
    keepers_lifeline.close();
    // Now, while the keeper is connecting. Later keepers inherit it.
    if (setup_.plan.purpose != core::Purpose::acquire && !std::exchange(raised_, true)) {
      caller_.priority.raise({keeper_, getpid()});
    }
    if (killer_.active()) tree_.spare_child(keeper_);
    if (const int signal = policy_.ending_signal()) channel.send({.kind = Kind::signal, .signal = signal});
    while (keeper_ != 0) take_turn(channel);
    witness_.reset();
    tree_.forget_reaped();
  }

  void take_turn(Channel& channel) {
    os::Poller poller;
    poller.watch(signals_.fd());
    poller.watch(channel.fd());
    killer_.prepare(poller);
    printer().prepare(poller);
    poller.watch(event_log().fd());
    poller.wait();
    if (poller.events(event_log().fd()) != 0) event_log().hear();
    relay_signals(channel);
    if (killer_.advance()) channel.send({Kind::emptied});
    hear_keeper(channel);
    if (shared_->granted && keeper_ != 0) print_token(channel);
    printer().flush();
    // Stopped, it would neither kill nor hear that the keeper has gone.
    if (keeper_ == 0 || killer_.active()) return;
    if (const int signal = job_control_.take_stop(zk::now(), shared_->command)) os::stop_for(signal);
  }

  void relay_signals(const Channel& channel) {
    while (const auto arrival = signals_.take()) {
      const int signal = arrival->signal;
      if (signal == SIGCHLD) {
        reap();
        continue;
      }
      const JobControl::Reach reach =
          job_control_.hear(zk::now(), signal, arrival->from_kernel, shared_->command);
      const bool witnessed = was_witnessed(*arrival);
      if (reach == JobControl::Reach::front) continue;
      channel.send(
          {.kind = Kind::signal, .flag = reach == JobControl::Reach::group || witnessed, .signal = signal});
      policy_.signalled({signal, os::is_ignored(signal)});
      if (keeper_ != 0) kill(keeper_, SIGCONT);
    }
  }

  bool was_witnessed(const os::SignalQueue::Arrival& arrival) {
    const auto patience = std::chrono::ceil<std::chrono::milliseconds>(
        core::time_to_spread(arrival.from_kernel ? 0 : arrival.signal));
    if (!witness_ || !witness_->had(arrival.signal, arrival.sender, patience)) return false;
    // timeout(1) signals its child, and then the whole group.
    if (patience > 0ms) os::take_signal(arrival.signal);
    return true;
  }

  void reap() {
    for (const os::ChildEvent& event : os::reap().events) {
      if (witness_ && event.kind == os::ChildEvent::Kind::ended) witness_->reaped(event.pid);
      if (event.kind != os::ChildEvent::Kind::ended || event.pid != keeper_) continue;
      keeper_ = 0;
      keeper_signal_ = event.signal;
    }
    tree_.forget_reaped();
  }

  void hear_keeper(Channel& channel) {
    while (const auto message = channel.receive()) {
      if (message->kind == Kind::say) complain(message->text);
      if (message->kind == Kind::show) printer().show(message->text);
      // A candidate is ready as soon as it tries to stand: an outage or a fence may outlast systemd's wait.
      if (message->kind == Kind::announce)
        os::notify_service_manager(fmt::format("READY=1\nSTATUS={}\n", message->text));
      if (message->kind == Kind::alive) os::notify_service_manager("WATCHDOG=1\n");
      if (message->kind == Kind::witness) witness_.emplace();
      if (message->kind == Kind::ping) {
        spare_bystanders();
        relay_signals(channel);
        channel.send({Kind::pong});
      }
    }
  }

  // What hooks have left before a term has come to the front. The checkpoint is read last: if there is no
  // tree yet, there was none in the list.
  void spare_bystanders() {
    if (setup_.plan.purpose != core::Purpose::lead || setup_.legacy.inherited) return;
    std::vector<pid_t> children = tree_.children();
    if (!shared_->checkpoint.has_tree) tree_.spare(std::move(children));
  }

  // Prints the token of an acquire, unless it has been told to give up.
  void print_token(Channel& channel) {
    const auto outcome = policy_.granted();
    if (!outcome) return;
    if (setup_.print_token(*outcome)) {
      channel.send({Kind::printed});
      if (setup_.plan.detaches()) keeper_ = 0;
      return;
    }
    // The keeper takes the closed channel for the front's death, and releases.
    policy_.cannot_print_token();
    complain(policy_.outcome().message);
    channel.close();
  }

  Setup& setup_;
  os::Caller caller_;
  os::Tree tree_;
  os::SignalQueue signals_;
  os::Fd status_ = os::open_own_status();
  os::TerminalModes terminal_;
  os::Shared<SharedState> shared_;
  os::SharedText message_;
  core::RestartPolicy policy_{setup_.plan, setup_.legacy, shared_->checkpoint};
  Killer killer_;
  JobControl job_control_;
  std::optional<os::Witness> witness_;
  std::optional<os::NotifyRelay> relay_;
  bool raised_ = false;
  pid_t keeper_ = 0;
  int keeper_signal_ = 0;
};

}  // namespace

core::Outcome run_front(Setup& setup) { return Front(setup).run(); }

}  // namespace zklock::supervise
