// The machine that a keeper runs, for a lock, a term or an acquire alike: wait, hold, record, release.
#pragma once

#include <optional>
#include <span>
#include <variant>

#include "core/call/acquisition.h"
#include "core/call/election.h"
#include "core/call/job.h"
#include "core/call/term.h"

namespace zklock::core {

class Call {
 public:
  Call(Plan plan, Time now);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  // The time must be read after the events were gathered.
  Work step(Time now, std::span<const Event> events);

  // Both are to be put in place before the actions of a step are carried out.
  Guard guard() const { return job_ ? job_->guard() : Guard{}; }
  Checkpoint checkpoint() const;
  // That of its outcome.
  const std::string& message() const { return message_; }

 private:
  struct Waiting {};
  struct Holding {
    Time since;
  };
  struct Leaving {
    Time until;
    bool hurried = false;  // by a signal
  };

  // How long one that is in a hurry to exit still tries to take its ticket along.
  static constexpr Duration parting = std::chrono::seconds(1);

  void handle(const LinkEvent& event);
  void handle(const Began& event);
  void handle(const Exited& event);
  void handle(const TreeEmpty& event);
  void handle(const Surveyed& event);
  void handle(const Seen& event) { neighbours_.hear(event); }
  void handle(const Suspended& event);
  void handle(const Signalled& event);
  void handle(const FrontGone& event);
  void handle(const OwnerGone& event);
  void handle(const TokenPrinted& event);

  Attempt* attempt() { return acquisition_ ? acquisition_->attempt() : nullptr; }
  void session_ended();
  void inherit(const Checkpoint& last);
  void begin_job();
  Environment environment();
  void heed_tickets();
  void hold();
  void lead();
  void decide(const Outcome& outcome);
  void end_job();
  void take_on_debt();
  bool may_demote_again();
  void give_up(Outcome outcome);
  void interrupt(int signal);
  Stake stake() const;
  bool is_free_of_debt() const;
  bool term_is_clean() const;

  // In leave.cpp.
  void begin_leaving(Duration effort);
  Task<> leave();
  const Time& allow_time(bool unlimited);
  Task<> release_durable();
  Task<> give_back_tickets(std::vector<Entry> known);
  Task<> tell_of_denial();
  Task<> take_back_start();
  Task<> record_result();
  Task<> record_end_of_term();
  Task<> record_debt();
  bool may_hide_a_loss() const;
  void ticket_is_gone();
  Task<> look_for_tickets(std::vector<Entry> tickets, bool deletion_follows);
  Task<std::optional<std::string>> attend(Task<> task, bool needs_ticket);
  bool has_ticket() { return attempt() != nullptr && !attempt()->gone(); }

  Plan plan_;
  Step step_;
  Session session_;
  Client zk_{session_};
  Neighbours neighbours_{step_, zk_, plan_};
  Demotion demotion_{step_, plan_};
  std::optional<Election> election_;
  std::optional<Acquisition> acquisition_;  // unless the lock is inherited
  std::optional<Heartbeat> heartbeat_;      // if it is: the session's tickets are then unknown
  std::optional<Job> job_;
  std::optional<Term> term_;
  LeaseSpan lease_;  // of the attempt that the job began in
  std::variant<Waiting, Holding, Leaving> state_;
  Checkpoint checkpoint_;
  std::string message_;
  std::string denied_path_;  // if that ended the wait, the message is still to be completed and said
  bool front_gone_ = false;
  bool needs_any_session_ = false;  // for a write that needs no ticket
  bool given_back_ = false;
  std::optional<Task<>> confirming_;
  std::optional<Task<>> leaving_;
};

}  // namespace zklock::core
