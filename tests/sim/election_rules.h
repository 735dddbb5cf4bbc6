// The referee's part for elections: who must be fenced, who may lead, and what may be said of a leader.
#pragma once

#include <map>
#include <set>

#include "core/plan/plan.h"
#include "history.h"

namespace zklock::sim {

std::string lookup(const core::Environment& environment, const std::string& name);

class ElectionRules {
 public:
  explicit ElectionRules(const History& history) : history_(history) {}

  void enrol(int host, const core::Plan& plan) { candidates_[host].plan = &plan; }
  // Nothing will go wrong, so no term has cause for a fence.
  void expect_no_fence() { fences_expected_ = false; }

  // Before the change is applied to the history.
  void changed(const Change& change, const Znodes& truth);
  void started(int host, const core::Start& start, const Znodes& truth);
  // A hook has. One that is killed has failed, whatever its status.
  void ended(int host, core::Role role, bool success);

  // Whether its on-follow has last failed, for a leader that is still there.
  bool owes_follow(int host) const;
  // Whether its on-demote has last failed.
  bool owes_demote(int host) const { return candidates_.at(host).demote_failed; }
  // It has had time for that, if it owes one and no later term has begun.
  void require_failure_recorded(int host, const Znodes& truth) const;
  // Whether another machine's candidate has its id, and both have a fence.
  bool has_namesake(int host) const;

 private:
  struct Candidate {
    const core::Plan* plan = nullptr;
    core::Token token = 0;     // of its latest term
    bool was_unclean = false;  // before that term
    std::string fencing;       // a machine
    core::Token following = 0;
    bool follow_failed = false;
    bool demote_failed = false;
    int streak = 0;  // of its checks: passes, or failures if it is negative
    int most_passes = 0;
    int most_failures = 0;
  };

  void require_best(int host, core::Token token, const Znodes& truth) const;
  void require_last_term_over(const Candidate& candidate) const;
  const core::Plan& plan_of(core::Token token) const {
    return *candidates_.at(history_.tickets().at(token).host).plan;
  }
  void term_record_changed(const Change& change, const Znodes& truth);

  const History& history_;
  std::map<int, Candidate> candidates_;
  struct Unclean {
    bool wants_fence = false;
    bool failure_heard = false;  // by ZooKeeper
  };
  // The machines whose on-elect has had neither a successful on-demote nor a fence.
  std::map<std::string, Unclean> unclean_;
  std::set<core::Token> opened_;  // the tickets under which a fence or on-elect has started
  std::set<core::Token> begun_;   // on-elect has
  std::set<core::Token> ready_;   // and has succeeded
  bool fences_expected_ = true;
};

}  // namespace zklock::sim
