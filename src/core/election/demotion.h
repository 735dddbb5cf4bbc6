// An on-demote that has failed is owed until it succeeds. This tries it again, whatever else the call is
// doing, and with or without ZooKeeper. The debt passes from keeper to keeper.
#pragma once

#include "core/election/past.h"
#include "core/election/side_hook.h"
#include "core/plan/leaving.h"

namespace zklock::core {

class Demotion : Part {
 public:
  Demotion(const Part& call, std::optional<Debt> debt) : Part(call), debt_(debt) {}

  // With no failures so far, the first try comes at once.
  void owe(Debt debt);
  // It lasts until the success is in the record of the term.
  const std::optional<Debt>& debt() const { return debt_; }
  bool unpaid() const { return debt_ && !debt_->paid; }
  void close() { debt_.reset(); }

  void advance(bool may_start);
  SideHook& hook() { return hook_; }

  // Stores how the debt stands. It is new if it is of the term that is ending, whose lock is still held.
  Task<> finish(Leaving& leaving, bool is_new);

 private:
  void ended(const std::optional<std::string>& failure);

  std::optional<Debt> debt_;
  SideHook hook_{*this, Role::demote_again, std::bind_front(&Demotion::ended, this)};
};

}  // namespace zklock::core
