// The invariants. The referee sees the true state of every process and node, and shares no rule with the
// core.
#pragma once

#include <map>
#include <set>

#include "core/machine/step.h"
#include "core/plan/plan.h"
#include "election_rules.h"
#include "history.h"
#include "run_rules.h"
#include "world.h"
#include "znodes.h"

namespace zklock::sim {

class Referee {
 public:
  // What was done to a call, and what its processes did.
  struct Facts {
    bool signalled = false;
    bool front_killed = false;
    bool keeper_killed = false;
    bool killed_with_command = false;  // the keeper was, while the command ran
    bool broken = false;               // a keeper gave up, two were killed, or the token could not be printed
    bool warned = false;
    bool lost = false;
    Moment stood_since{};  // the start of the last keeper that was not taking over
    std::optional<core::Exit> command_exit;
  };

  explicit Referee(const World& world) : history_(world) {}

  History& history() { return history_; }
  RunRules& run_rules() { return run_rules_; }
  const RunRules& run_rules() const { return run_rules_; }
  ElectionRules& election_rules() { return election_rules_; }
  void enrol(int host, const core::Plan& plan);

  void started(int host, const core::Start& start, bool inherited, ServerTime clock, const Znodes& truth);
  void quiet(int host) { active_.erase(host); }
  void crashed(int host);
  void changed(const Change& change, ServerTime clock, const Znodes& truth);
  void acquired(int host, const core::Tally& tally);
  // Its command has exited with 0.
  void succeeded(int host) { unproven_.erase(host); }

  void releases(int host) const;
  // A keeper has; and the front has.
  void finished(int host, const core::Outcome& outcome);
  void exited(int host, const core::Outcome& outcome, const Facts& facts) const;
  // It has left no ticket nor, if it could know, the record of a start that never was.
  void require_tidy(int host, SessionId session, bool knows, const Znodes& truth) const;
  // Nor a durable one, unless it is to be kept.
  void require_given_back(int host, const Facts& facts) const;
  void require_no_stray(int host, SessionId session, const Znodes& truth) const;
  // A keeper that has had time to connect has its companion.
  void require_in_touch(int host, const Znodes& truth) const;
  // Whoever holds starts or leaves. To be called now and then, once the faults have stopped.
  void require_progress(Moment now, Duration patience, const Znodes& truth);

  // No outage is long, and nobody dies. So news of a priority has reached all after T.
  bool mild = false;

  bool anyone_leads() const { return !in_term_.empty(); }
  int runs() const { return runs_; }

 private:
  struct Activity {
    std::vector<std::string> tickets;
    std::string slot;
    core::Kind kind;
    std::optional<core::Token> hold;  // of a step
  };

  std::string ticket_of(int host, const std::string& name, core::Token token, const Znodes& truth) const;
  void require_slot(int host, core::Token token, const std::string& slot) const;
  void durable_deleted(const Change& change, ServerTime clock, const Znodes& truth);
  void require_room(int host, const std::string& name, const Activity& own) const;
  void require_first_in_rank(core::Token token) const;
  void step_started(int host, const core::Start& start, const Znodes& truth);

  History history_;
  RunRules run_rules_{history_};
  ElectionRules election_rules_{history_};
  std::map<int, const core::Plan*> plans_;
  std::map<int, Activity> active_;  // hosts with a live process that the lock protects
  std::set<int> unlocked_;          // those whose command has gone on without it
  std::map<std::string, core::Token> last_exclusive_;
  std::map<int, std::set<core::Token>>
      unproven_;  // the tickets under which a command has begun, and not succeeded
  std::set<int> in_term_;
  std::set<core::Token> used_;  // the tickets under which something has started
  std::map<int, Moment> idle_since_;
  std::map<std::string, Moment> companion_gone_;
  int runs_ = 0;
};

}  // namespace zklock::sim
