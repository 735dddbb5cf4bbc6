// The job's life, from being granted the lock until it may be released: the fence, on-elect, the command, the
// end of its tree, on-demote, and the end of what on-elect has left. It is over only when nothing that ran
// under the lock is left, but for what a command that ended by itself may leave: by default, its daemons.
//
// It knows nothing of the kind of hold, only its lease.
#pragma once

#include "core/call/job_result.h"
#include "core/call/lookout.h"
#include "core/election/term.h"
#include "core/front/checkpoint.h"

namespace zklock::core {

// For a keeper that is stopped or stuck: when it must be woken, and when the tree must die regardless.
struct Guard {
  Time wake = never;
  Time kill = never;

  bool operator==(const Guard&) const = default;
};

class Job : Part {
 public:
  // The lease is read afresh at each step.
  Job(const Part& call, const LeaseSpan& lease, Environment environment)
      : Part(call), lease_(lease), environment_(std::move(environment)) {}

  // One of these three comes first. The second is for a leader, at each step.
  void begin();
  void open(Term& term);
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

  const JobResult& result() const { return result_; }
  bool stopping() const { return result_.reason != StopReason::none; }
  bool serving() const { return is<Running>(state_) && !stopping(); }
  bool ending_tree() const { return is<EndingTree>(state_); }
  bool tree_has_ended() const { return is<Demoting>(state_) || is<Clearing>(state_) || over(); }
  // Its on-demote has succeeded, or there was none to run.
  bool demoted() const { return result_.begun && (is<Clearing>(state_) || over()) && !result_.demote_failed; }
  bool over() const { return is<Over>(state_); }
  // For a candidate; empty while there is nothing to tell.
  std::string role() const;
  Phase phase() const;
  Guard guard() const;

 private:
  struct Opening {};  // nothing runs
  struct Electing {
    Role hook;  // the fence or on-elect
    Time until;
    std::string fenced;  // the id of the last leader
  };
  struct Running {
    Time until;
  };
  struct Grace {
    Time until;          // never, once KILL is sent
    bool is_new = true;  // the signal is of this step, and still to be sent
  };
  struct EndingTree : Grace {};
  struct Demoting {
    Time until;
  };
  struct Clearing : Grace {};  // of what on-elect has left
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
  Grace* grace();
  std::optional<Role> spared() const { return lingers_ ? std::optional(Role::on_elect) : std::nullopt; }
  bool before_command() const { return is<Opening>(state_) || is<Electing>(state_); }
  Time kill_time() const;

  const LeaseSpan& lease_;
  Environment environment_;
  Lookout lookout_{*this, lease_.timeout};
  std::variant<Opening, Electing, Running, EndingTree, Demoting, Clearing, Over> state_;
  JobResult result_;
  // Each of these lasts through several states.
  bool leased_ = true;  // false once the lease can no longer protect anything
  bool command_alive_ = false;
  bool lingers_ = false;  // what on-elect has left is being kept for on-demote
};

}  // namespace zklock::core
