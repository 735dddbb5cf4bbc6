// Gives a holder of a counted lock a slot of its own. A slot is an ephemeral node of the ticket's session, so
// it is free again exactly when the ticket is, and the lease covers both.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "core/lock/position.h"
#include "core/session/parents.h"

namespace zklock::core {

class Slot {
 public:
  Slot(Session& session, const Plan& plan);

  // Only while the place holds.
  void advance(const Position& place);
  void reconnected();
  void changed(const Changed& change);

  // An index into the plan's slots.
  std::optional<std::size_t> taken() const;
  const std::optional<Failure>& failure() const { return failure_; }

 private:
  struct Idle {};
  struct Asking {};
  struct Full {};  // possible only while a holder whose ticket was deleted by hand is stopping
  struct Taken {};

  void choose(const Position& place, const Reply& listing);
  void fail_unless_transient(const Reply& reply);
  std::string path_of(std::size_t index) const;

  Session& session_;
  const Plan& plan_;
  std::string directory_;
  std::string action_;
  Parents parents_;
  std::variant<Idle, Asking, Full, Taken> state_;
  std::optional<std::size_t> tried_;
  std::optional<Failure> failure_;
};

}  // namespace zklock::core
