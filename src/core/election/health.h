// Runs a candidate's check, and gives the verdict. That changes only after enough results in a row.
#pragma once

#include "core/election/side_hook.h"

namespace zklock::core {

class Health : Part {
 public:
  Health(const Part& call, bool was_healthy);

  // Runs the check when it is due.
  void advance();
  SideHook& hook() { return hook_; }

  // For its first moments it is not good, and yet has no complaint.
  bool good() const { return passes_needed_ == 0; }
  const std::optional<std::string>& complaint() const { return complaint_; }

 private:
  void ended(const std::optional<std::string>& failure);
  void failed(const std::string& how);

  SideHook hook_{*this, Role::check, std::bind_front(&Health::ended, this)};
  bool was_healthy_;  // at the end of its last term
  Time next_ = never;
  Time silent_until_;
  bool told_ = false;  // that it does not stand
  int passes_needed_ = 0;
  int failures_ = 0;  // in a row
  std::optional<std::string> complaint_;
};

}  // namespace zklock::core
