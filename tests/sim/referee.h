// The invariants. The referee sees the true state of every process and node, and shares no rule with the
// core.
#pragma once

#include <map>
#include <set>

#include "core/machine.h"
#include "core/plan.h"
#include "world.h"
#include "znodes.h"

namespace zklock::sim {

class Referee {
 public:
  void enrol(int host, const core::Plan& plan) { plans_[host] = &plan; }

  void started(int host, const core::Start& start, const Znodes& truth);
  void quiet(int host) { active_.erase(host); }
  void crashed(int host);
  void changed(const Change& change);
  void finished(int host, const core::Outcome& outcome, SessionId session, bool released,
                const Znodes& truth);

  bool anyone_leads() const { return !in_term_.empty(); }
  int runs() const { return runs_; }

 private:
  struct Activity {
    std::vector<std::string> tickets;
    std::string slot;
  };

  std::string ticket_of(int host, const std::string& name, core::Token token, const Znodes& truth) const;
  void require_room(int host, const std::string& name, const std::string& slot) const;

  std::map<int, const core::Plan*> plans_;
  std::map<int, Activity> active_;  // hosts with a live process that the lock protects
  std::map<std::string, core::Token> last_exclusive_;
  std::set<int> in_term_;
  bool succeeded_ = false;
  int runs_ = 0;
};

}  // namespace zklock::sim
