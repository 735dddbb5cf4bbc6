// The referee's part for recorded runs and for --order: who may run, who may skip or leave, and what history,
// forget and check may say and do.
#pragma once

#include <map>
#include <optional>

#include "core/plan/plan.h"
#include "history.h"

namespace zklock::sim {

inline bool says(const core::Outcome& outcome, const char* text) {
  return outcome.message.find(text) != std::string::npos;
}

class RunRules {
 public:
  explicit RunRules(const History& history) : history_(history) {}

  void enrol(int host, const core::Plan& plan) { callers_[host].plan = &plan; }
  void has_wrong_clock(int host) { callers_[host].wrong_clock = true; }
  void interrupted(int host) { callers_[host].interrupted = true; }

  // Before the change is applied to the history.
  void changed(const Change& change, ServerTime clock);
  // Its command has, at that time of ZooKeeper's.
  void started(int host, ServerTime clock);
  // Its command has started, or its acquire has the lock.
  void held(int host, core::Token token);
  void finished(int host, const core::Outcome& outcome);
  bool ran(int host) const { return callers_.at(host).ran; }
  // As it finished, another had lost its keeper between starting its command and confirming that.
  bool met_doubt(int host) const { return callers_.at(host).met_doubt; }
  void lost_keeper(int host) { callers_[host].lost_keeper = true; }

  void judge_history(const core::LockHistory& history, Moment from) const;
  void judge_success_check(core::Ending ending, Moment from) const;
  void judge_forget(core::Ending ending, const std::optional<std::string>& key, Moment from) const;

 private:
  struct Caller {
    const core::Plan* plan = nullptr;
    bool wrong_clock = false;
    bool interrupted = false;
    bool ran = false;
    bool lost_keeper = false;
    bool met_doubt = false;
    std::optional<core::Token> held;

    // Of the last start that it has recorded, even if that was taken back.
    std::optional<core::Token> token;
    ServerTime started;
    bool unconfirmed = false;
    Moment recorded = Moment::max();
    core::RunResult result = core::RunResult::running;
    Moment ended = Moment::max();
    Moment forgotten = Moment::max();
  };

  // Where that is in doubt, the first says yes and the second no.
  static bool may_serve(const Caller& other, const core::Schedule& schedule, ServerTime arrival);
  static bool serves(const Caller& other, const core::Schedule& schedule, ServerTime arrival);
  static bool settles(const Caller& other, const core::Schedule& schedule);
  bool any_other(int host, const std::function<bool(const Caller&, const core::Schedule&)>& test) const;
  void started_for_period(int host) const;
  void refused_for_period(int host, const core::Outcome& outcome) const;
  void require_not_missed(int host, const std::vector<core::Gap>& missed) const;
  bool came_before_any_schedule(int host) const;
  bool is_going(const Caller& caller) const;
  void forgot(const std::optional<std::string>& key);
  void recorded(const core::Run& run, ServerTime clock);
  Moment arrival_of(int host) const;

  const History& history_;
  std::map<int, Caller> callers_;
  Moment order_forgotten_ = Moment::min();
  Moment record_forgotten_ = Moment::min();
  bool planted_ = false;  // a run from the future
};

}  // namespace zklock::sim
