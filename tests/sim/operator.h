// One admin command on a host of its own: the real Admin, on a link that has faults of its own.
#pragma once

#include <functional>
#include <optional>

#include "audit.h"
#include "ensemble.h"
#include "operating_rules.h"
#include "run_rules.h"

namespace zklock::sim {

class Operator {
 public:
  // In a mild schedule it has no such faults, and must not give up.
  Operator(World& world, Ensemble& ensemble, History& history, core::AdminPlan plan, bool mild);

  // One of these starts it. Unless it is named, the lock is "a".
  void status(const std::optional<std::string>& only, bool watch);
  void check(core::Token token);
  void evict(std::optional<core::Token> token, bool force, const std::string& name = "a");
  void release(core::Token token);
  void check(const std::string& owner);
  void release(const std::string& owner);
  void check_leader(const std::string& id);
  void hand_over(const std::string& id);
  void history(const RunRules& rules);
  void check_success(const RunRules& rules);
  void forget(const RunRules& rules, const std::optional<std::string>& key);
  void tidy(const core::TidyPlan& plan);
  // It is kept to that server.
  void examine(core::Examination& examination, std::size_t server, const std::function<void()>& then);

  const core::Locks& shown() const { return shown_; }
  Operator& slow_down(Duration round_trip);
  std::optional<core::Ending> ending() const { return ending_; }

  // It has ended or, if it watches, it shows the present.
  bool content() const;

 private:
  void begin(const std::string& what, core::Admin::Command command, std::function<void(core::Ending)> judge);
  core::StopPlan stop_plan(core::StopKind kind, std::optional<core::Token> token, bool force);
  void disturb();
  void pause();
  void require_keeping_up();
  void perform(const core::Action& action);
  void step();
  Audit audit(Moment from) const { return {history_, from, world_.now(), plan_.wait.has_value()}; }

  World& world_;
  Ensemble& ensemble_;
  History& history_;
  core::AdminPlan plan_;
  bool mild_;
  Moment began_;
  Link link_;
  std::optional<core::Admin> admin_;
  std::optional<core::Ending> ending_;
  std::function<void(core::Ending)> judge_;
  std::vector<core::LinkEvent> events_;
  bool pauses_ = false;
  Moment paused_until_{};
  Moment wake_ = Moment::max();
  Moment last_request_{};
  History::Actor actor_;
  std::function<void()> on_publish_;
  std::optional<std::size_t> server_;
  std::vector<std::string> forgotten_;
  core::LockHistory found_;
  std::optional<std::string> only_;
  core::Locks locks_;
  core::Locks shown_;
};

}  // namespace zklock::sim
