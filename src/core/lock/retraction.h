// Takes back the recorded start of a run that is known not to have begun, so that nobody skips for its sake.
// It needs no ticket: it replaces only this call's own start, and only in the version that it has read.
#pragma once

#include <optional>
#include <string>

#include "core/lock/run_record.h"

namespace zklock::core {

class Retraction {
 public:
  Retraction(Session& session, const Plan& plan, const Arrival& arrival);

  void reconnected() { busy_ = false; }

  // Call it at each step until it returns true.
  bool advance();
  const std::optional<Failure>& failure() const { return failure_; }

 private:
  void on_read(const Reply& reply);
  void conclude(const Reply& reply);

  Session& session_;
  const Arrival& arrival_;
  std::string path_;
  bool busy_ = false;
  bool done_ = false;
  std::optional<Failure> failure_;
};

}  // namespace zklock::core
