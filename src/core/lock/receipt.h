// A persistent node that acquire leaves beside its ticket, and that only an orderly release removes. A
// receipt whose ticket is gone is how release can tell that the lock was lost, and not merely released
// before.
#pragma once

#include <optional>
#include <string>

#include "core/lock/position.h"
#include "core/session/parents.h"

namespace zklock::core {

// Those of cancelled jobs are never collected, so each acquire keeps only this many.
inline constexpr std::size_t kept_receipts = largest_limit + 100;

std::string receipt_path(const Layout& layout, std::string_view name, Token token);

class Receipt {
 public:
  Receipt(Session& session, const Plan& plan);

  void reconnected() { busy_ = false; }

  // Call these at each step until they return true.
  bool issue(Token token);
  bool withdraw();

  const std::optional<Failure>& failure() const { return failure_; }

 private:
  void prune(const Reply& listing);

  Session& session_;
  const Plan& plan_;
  std::string directory_;
  Parents parents_;
  std::string path_;  // set while the node may exist
  bool issued_ = false;
  bool busy_ = false;
  bool lacks_parent_ = false;
  std::optional<Failure> failure_;
};

}  // namespace zklock::core
