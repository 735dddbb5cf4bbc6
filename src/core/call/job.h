// The job's life, from being granted the lock until it may be released: the fence, on-elect, the command, the
// end of its tree, on-demote, and the end of what on-elect has left. It is over only when nothing that ran
// under the lock is left, but for what a command that ended by itself may leave: by default, its daemons.
#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "core/call/lookout.h"
#include "core/call/plan.h"
#include "core/call/stop_reason.h"
#include "core/machine/step.h"
#include "core/session/lease.h"

namespace zklock::core {

// For a keeper that is stopped or stuck: when it must be woken, and when the tree must die regardless.
struct Guard {
  Time wake = never;
  Time kill = never;

  bool operator==(const Guard&) const = default;
};

class Job {
 public:
  // The lease is read afresh at each step.
  Job(Step& step, const Plan& plan, const LeaseSpan& lease, Environment environment);

  // One of these three comes first, and again after a fence that has succeeded.
  void begin();
  void fence(const TermRecord& last);
  void fail(const std::string& message, const std::string& preface = {});
  // In place of a keeper that was killed. If that left a tree, the front is killing it.
  void inherit(const Checkpoint& last);

  // Comes before the events of a step, so that a late reply cannot hide that the lease had run out.
  void open_step();
  void advance();

  void stop(StopReason reason, std::string_view why = {});
  void signalled(const Signalled& event);
  void exited(const Exited& event);
  void tree_emptied();
  void surveyed(const Surveyed& news);

  bool opening() const { return std::holds_alternative<Opening>(state_); }
  bool begun() const { return begun_; }
  bool over() const;
  bool serving() const;  // past on-elect, and not yet stopping
  bool ending_tree() const { return std::holds_alternative<EndingTree>(state_); }
  bool tree_has_ended() const { return std::holds_alternative<Demoting>(state_) || past_demote(); }
  bool owes_demote() const { return begun_ && !demoted(); }
  bool demote_failed() const { return demote_failed_; }
  // Its on-demote has succeeded, or there was none to run.
  bool demoted() const { return begun_ && past_demote() && !demote_failed_; }
  // For a candidate; empty while there is nothing to tell.
  std::string role() const;
  Phase phase() const;
  bool ended_in_order() const { return reason_ <= StopReason::finished || reason_ == StopReason::abandoned; }
  bool hook_failed() const { return !failure_.empty(); }
  StopReason reason() const { return reason_; }
  const std::optional<Exit>& command_exit() const { return command_exit_; }
  bool command_finished_unasked() const { return finished_unasked_; }
  // Once it is over: for the caller, and for the run record.
  Outcome outcome() const;
  RunResult result() const;
  // For --keep-on-failure.
  bool failed() const;
  // Whether the command is known to have died before its exec, or in it.
  bool never_began() const { return never_began_; }
  int stop_signal() const { return stop_signal_; }
  Guard guard() const;

 private:
  struct Opening {};  // nothing runs
  struct Electing {
    Role hook;  // the fence or on-elect
    Time until;
  };
  struct Running {
    Time until;
  };
  struct EndingTree {
    Time until;  // never, once KILL is sent
  };
  struct Demoting {
    Time until;
  };
  // Of what on-elect has left.
  struct Clearing {
    Time until;  // never, once KILL is sent
  };
  struct Over {};

  void watch_lease();
  void run();
  void command_exited(const Exit& exit);
  void end_tree(bool at_once);
  void send_end(int signal, std::optional<Role> spared);
  void electing_ended(const Exited& event);
  void demote();
  void clear(bool at_once, std::optional<Role> spared);
  void end_leftovers_in_time();
  void start_hook(Role role, std::string_view reason, Environment environment = {});
  void complain(Role hook, std::string_view what);
  std::optional<Role> spared() const { return lingers_ ? std::optional(Role::on_elect) : std::nullopt; }
  bool before_command() const { return opening() || std::holds_alternative<Electing>(state_); }
  bool past_demote() const { return std::holds_alternative<Clearing>(state_) || over(); }
  Time kill_time() const;

  Step& step_;
  const Plan& plan_;
  const LeaseSpan& lease_;
  Environment environment_;
  Lookout lookout_{step_, plan_, lease_};
  std::variant<Opening, Electing, Running, EndingTree, Demoting, Clearing, Over> state_;
  StopReason reason_ = StopReason::none;
  std::string why_;     // in words, if zklock has stopped it
  bool leased_ = true;  // false once the lease can no longer protect anything
  bool continued_ = false;
  bool ending_is_new_ = false;  // of this step
  bool command_alive_ = false;
  bool finished_unasked_ = false;
  bool never_began_ = false;
  bool begun_ = false;
  bool lingers_ = false;  // what on-elect has left is being kept for on-demote
  bool demote_failed_ = false;
  std::string fenced_;   // the id of the last leader
  std::string failure_;  // of a hook, in words
  int stop_signal_ = 0;
  std::optional<Exit> command_exit_;
};

// Whether a signal asks zklock to end, rather than being just a message for the command.
bool asks_to_end(const Signalled& event, Purpose purpose);

// These act on the command even while it is parked.
bool is_job_control(int signal);

}  // namespace zklock::core
