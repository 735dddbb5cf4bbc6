// The job's life, from being granted the lock until it may be released: on-elect, the command, the end of its
// tree, on-demote. It is over only when nothing that ran under the lock is left, unless the command ended by
// itself and its leftovers are to be left.
#pragma once

#include <optional>
#include <string_view>
#include <variant>

#include "core/call/plan.h"
#include "core/machine/step.h"
#include "core/session/lease.h"

namespace zklock::core {

// Why a job is stopping. When there are several reasons, the later in this list counts.
enum class StopReason {
  none,
  finished,  // the command exited, or the owner of an acquire did
  signalled,
  released,
  elect_failed,
  unhealthy,
  overran,
  evicted,
  lapsed,     // the lease is running out
  gone,       // the ticket is
  abandoned,  // zklock was killed
};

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

  void begin();
  // In place of a keeper that was killed. If that left a tree, the front is killing it.
  void inherit(bool has_tree);

  // Comes before the events of a step, so that a late reply cannot hide that the lease had run out.
  void open_step();
  void advance();

  void stop(StopReason reason, std::string_view why = {});
  void signalled(const Signalled& event);
  void exited(const Exited& event);
  void tree_emptied();

  bool over() const;
  bool serving() const;  // past on-elect, and not yet stopping
  bool ending_tree() const { return std::holds_alternative<EndingTree>(state_); }
  bool demoting() const { return std::holds_alternative<Demoting>(state_); }
  bool owes_demote() const { return plan_.hooks.on_demote && !over(); }
  bool ended_in_order() const { return reason_ <= StopReason::finished || reason_ == StopReason::abandoned; }
  bool hook_failed() const { return hook_failed_; }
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
  struct Electing {
    Time until;
  };
  struct Running {
    Time until;
  };
  struct EndingTree {
    Time until;  // never, once KILL is sent
  };
  struct Demoting {
    Time until;  // likewise
  };
  struct Over {};

  void watch_lease();
  void run();
  void command_exited(const Exit& exit);
  void end_tree(bool at_once);
  void demote();
  void start_hook(Role role, std::string_view reason);
  void complain(std::string_view hook, std::string_view what);
  Time kill_time() const;

  Step& step_;
  const Plan& plan_;
  const LeaseSpan& lease_;
  Environment environment_;
  std::variant<Electing, Running, EndingTree, Demoting, Over> state_;
  StopReason reason_ = StopReason::none;
  std::string why_;     // in words, if zklock has stopped it
  bool leased_ = true;  // false once the lease can no longer protect anything
  bool continued_ = false;
  bool ending_is_new_ = false;  // of this step
  bool command_alive_ = false;
  bool finished_unasked_ = false;
  bool never_began_ = false;
  bool hook_failed_ = false;
  int stop_signal_ = 0;
  std::optional<Exit> command_exit_;
};

// Whether a signal asks zklock to end, rather than being just a message for the command.
bool asks_to_end(const Signalled& event, Purpose purpose);

// These act on the command even while it is parked.
bool is_job_control(int signal);

}  // namespace zklock::core
