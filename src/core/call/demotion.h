// An on-demote that has failed is owed until it succeeds. This tries it again, whatever else the call is
// doing, and with or without ZooKeeper. The debt passes from keeper to keeper.
#pragma once

#include "core/call/side_hook.h"

namespace zklock::core {

class Demotion {
 public:
  Demotion(Step& step, const Plan& plan);

  // With no failures so far, the first try comes at once.
  void owe(Debt debt);
  // It lasts until the success is in the record of the term.
  const std::optional<Debt>& debt() const { return debt_; }
  bool unpaid() const { return debt_ && !debt_->paid; }
  void close() { debt_.reset(); }

  void advance(bool may_start);
  SideHook& hook() { return hook_; }

 private:
  void ended(const std::optional<std::string>& failure);

  Step& step_;
  const Plan& plan_;
  std::optional<Debt> debt_;
  SideHook hook_;
};

}  // namespace zklock::core
