#include "supervise/front.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/tenure.h"
#include "core/text.h"
#include "os/child.h"
#include "os/host.h"
#include "os/shared.h"
#include "os/terminal.h"
#include "os/tree.h"
#include "supervise/keeper.h"
#include "supervise/printer.h"
#include "supervise/workload.h"

namespace zklock::supervise {
namespace {

using Kind = Message::Kind;

// Job control acts on the front directly, as it does on the command, so that the shell sees the job stop.
sigset_t handled_signals() { return os::all_signals_but({SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}); }

class Front {
 public:
  explicit Front(Job& job) : job_(job), signals_(handled_signals()), own_process_(os::open_own_process()) {
    os::set_signal_mask(handled_signals());
    os::become_subreaper();
  }

  core::Outcome run() {
    do {
      attend_keeper();
      if (handed_over_) break;
      if (!ledger_->finished) settle_estate();
      // A candidate that has once been connected never gives up.
      job_.plan.connect_timeout.reset();
      job_.plan.failed_terms = ledger_->outcome.failed_terms;
      if (ledger_->outcome.cut_short) terminal_.restore();
      ledger_->session = {};
    } while (ledger_->outcome.stand_again);
    printer_.finish();
    return handed_over_.value_or(ledger_->outcome);
  }

 private:
  void attend_keeper() {
    auto [channel, keepers_channel] = Channel::make();
    auto [lifeline, keepers_lifeline] = os::socket_pair(SOCK_STREAM);
    // Children from before ("daemon & exec zklock"), or that hooks have left, are none of the lock's.
    ledger_->spare(os::reap().children_left ? os::children_of(own_process_) : std::vector<pid_t>());
    ledger_->finished = ledger_->granted = false;
    keeper_ = os::check(fork(), "start the keeper");
    if (keeper_ == 0) {
      channel.close();
      lifeline.close();
      run_keeper(job_,
                 {std::move(keepers_channel), std::move(keepers_lifeline), own_process_, caller_, *ledger_});
    }
    keepers_channel.close();
    // A front that is stopped must notice the keeper's death too.
    os::resume_on_activity(lifeline);
    keepers_lifeline.close();
    // The keeper that this was sent to may have been past hearing it.
    if (ending_signal_ != 0) channel.send({.kind = Kind::signal, .signal = ending_signal_});
    while (keeper_ != 0) {
      os::Poller poller;
      poller.watch(signals_.fd());
      poller.watch(channel.fd());
      printer_.prepare(poller);
      poller.wait();
      relay_signals(channel);
      hear_keeper(channel);
      if (ledger_->granted && !handed_over_) hand_over(channel);
      printer_.flush();
    }
  }

  void relay_signals(const Channel& channel) {
    while (const auto arrival = signals_.take()) {
      const int signal = arrival->signal;
      if (signal == SIGCHLD) {
        reap();
        continue;
      }
      const bool from_keyboard =
          arrival->from_kernel && (signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH);
      channel.send({.kind = Kind::signal, .flag = from_keyboard, .signal = signal});
      if (core::asks_to_end({signal, os::is_ignored(signal)}, job_.plan.purpose)) ending_signal_ = signal;
      if (keeper_ != 0) kill(keeper_, SIGCONT);
    }
  }

  void reap() {
    for (const os::ChildEvent& event : os::reap().events) {
      if (event.kind != os::ChildEvent::Kind::ended) continue;
      if (event.pid == keeper_) {
        keeper_ = 0;
        keeper_signal_ = event.signal;
      }
      // Its number may next be given to a descendant of the command.
      std::ranges::replace(ledger_->spared, event.pid, 0);
    }
  }

  void hear_keeper(Channel& channel) {
    while (const auto message = channel.receive()) {
      if (message->kind == Kind::say) printer_.say(message->text);
      if (message->kind == Kind::show) printer_.show(message->text);

      if (message->kind == Kind::announce) {
        os::notify_service_manager(
            fmt::format("{}STATUS={}\n", message->flag ? "READY=1\n" : "", message->text));
      }
      if (message->kind == Kind::ping) {
        relay_signals(channel);
        channel.send({Kind::pong});
      }
    }
  }

  // The end of the front of an acquire, unless it has been told to give up.
  void hand_over(Channel& channel) {
    if (ending_signal_ != 0 || keeper_ == 0) return;
    core::Outcome outcome = ledger_->outcome;
    outcome.ending = core::Ending::acquired;
    if (!job_.deliver(outcome)) {
      // The keeper takes the closed channel for the front's death, and releases.
      printer_.say("cannot print the token, so the lock is released again; check where stdout goes");
      handed_over_ = {core::Ending::system_error, {core::exit_code(core::Ending::system_error)}};
      channel.close();
      return;
    }
    channel.send({Kind::detach});
    handed_over_ = outcome;
    keeper_ = 0;
  }

  void settle_estate() {
    if (ledger_->estate.has_tree) kill_tree();
    const bool crashed = keeper_signal_ == 0;
    if (!crashed) {
      printer_.say(fmt::format("{} lock {}: its keeper process died of signal {}",
                               ledger_->estate.has_tree ? "lost" : "leaving",
                               core::quote(job_.plan.names.front()), keeper_signal_));
    }
    job_.plan.inherited = ledger_->estate;
    attend_keeper();
    job_.plan.inherited.reset();
    if (!ledger_->finished) kill_tree();
    if (crashed || !ledger_->finished) {
      ledger_->outcome = {core::Ending::system_error, {core::exit_code(core::Ending::system_error)}};
    }
  }

  void kill_tree() {
    bool complained = false;
    for (const os::Instant since = os::now();; reap()) {
      const os::KillReport report = os::kill_descendants(ledger_->spared);
      if (!report.found) return;
      if (report.refused != 0 && !std::exchange(complained, true))
        printer_.say(explain_refusal(report.refused));
      os::Poller pause;
      pause.wake_at(next_kill_pass(since));
      pause.wait();
    }
  }

  Job& job_;
  os::CallerSignals caller_;
  os::SignalQueue signals_;
  os::Fd own_process_;
  os::TerminalModes terminal_;
  os::Shared<Ledger> ledger_;
  Printer printer_;
  pid_t keeper_ = 0;
  int keeper_signal_ = 0;
  int ending_signal_ = 0;
  std::optional<core::Outcome> handed_over_;
};

}  // namespace

core::Outcome run_front(Job& job) {
  os::require_tree_access();
  return Front(job).run();
}

}  // namespace zklock::supervise
