// The machine that a keeper runs, for a lock, a term or an acquire alike: wait, hold, leave. It has the parts
// that do each of those, and passes on to them what happens.
#pragma once

#include <span>

#include "core/call/acquisition.h"
#include "core/call/job.h"
#include "core/call/journal.h"

namespace zklock::core {

class Call {
 public:
  Call(Plan plan, Legacy legacy, Time now);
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
    std::optional<Task<>> confirming;  // the start of a recorded run
    std::optional<Task<>> keeping;     // an inherited hold
  };

  void handle(const LinkEvent& event);
  void handle(const Began& event);
  void handle(const Exited& event);
  void handle(const TreeEmpty& event);
  void handle(const Surveyed& event);
  void handle(const Seen& event) { seen_[event.pid] = event; }
  void handle(const Suspended& event);
  void handle(const Signalled& event);
  void handle(const FrontGone& event);
  void handle(const PidEnded& event);
  void handle(const TokenPrinted& event);
  void session_ended();
  void interrupt(int signal);

  void give_up(Outcome outcome);
  void begin_job();
  void inherit(const Checkpoint& last);
  void heed_tickets();
  void advance_job();
  void lead();
  void end_job();
  void take_on_debt();
  bool may_demote_again();
  bool is_free_of_debt() const;
  bool term_is_clean() const;

  void begin_leaving(Duration effort, std::string denied_path = {});
  Task<> leave(Leaving& leaving, std::string denied_path);
  Task<> finish_run(Leaving& leaving);
  Task<> finish_candidacy(Leaving& leaving);
  bool close_is_a_formality() const;
  bool may_hide_a_loss() const;
  void ticket_is_gone();

  void decide(const Outcome& outcome);
  Attempt* attempt() { return acquisition_ ? acquisition_->attempt() : nullptr; }
  Tickets* tickets() { return attempt() != nullptr ? &attempt()->tickets() : nullptr; }
  bool has_ticket() { return tickets() != nullptr && !tickets()->gone(); }
  void drop_attempt();

  const Legacy legacy_;
  const std::optional<Checkpoint>& inherited_ = legacy_.inherited;
  const Plan plan_;
  Step step_;
  Session session_{step_, plan_.session};
  Client zk_{session_};
  Sightings seen_;
  const Part part_{step_, session_, zk_, plan_, seen_};
  Journal journal_{part_};
  std::unique_ptr<Hold> hold_;
  RunRecorder runs_{part_, hold_->id()};
  Demotion demotion_{part_, (inherited_ ? inherited_->past : legacy_.past).debt};
  std::optional<Election> election_;
  std::optional<Acquisition> acquisition_;  // unless the lock is inherited
  std::optional<Heartbeat> heartbeat_;      // if it is: the session's tickets are then unknown
  std::optional<Job> job_;
  std::optional<Term> term_;
  LeaseSpan lease_;  // the hold's, as the job last saw it
  std::variant<Waiting, Holding, Leaving> state_;
  std::optional<Task<>> departure_;
  Checkpoint checkpoint_;
  std::string message_;
  bool front_gone_ = false;
};

}  // namespace zklock::core
