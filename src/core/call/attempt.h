// One attempt, within one session, at everything a call needs before it may start: its locks, in the one
// global order that rules out deadlock; then a slot, a run record or a receipt; and a fresh lease. If any
// ticket is lost the whole claim is, and closing the session gives back the rest.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/lock/position.h"
#include "core/lock/receipt.h"
#include "core/lock/run_record.h"
#include "core/lock/slot.h"
#include "core/session/heartbeat.h"

namespace zklock::core {

class Attempt {
 public:
  // One that does not stand takes no ticket, and only follows who holds.
  Attempt(Step& step, Session& session, const Plan& plan, Arrival& arrival, bool stands);

  void reconnected();
  void changed(const Changed& change);

  // Before the tenure. With may_start false it stops short of anything that counts as a run.
  enum class Progress { waiting, blocked, turn_has_come, ready };
  Progress pursue(bool may_start);

  // From the start of the tenure until the release.
  void settle() { position().settle(); }
  void keep();

  bool stands() const { return !id_.empty(); }
  bool gone() const;
  std::optional<StopRequest> stop_request() const;
  std::optional<Failure> failure() const;

  bool awaits_start_of(const Entry& holder) const { return journal_ && journal_->awaits_start_of(holder); }

  const std::string& id() const { return id_; }
  Token token(const std::string& name) const;
  std::optional<std::size_t> slot() const { return slot_ ? slot_->taken() : std::nullopt; }

  // The lock being waited for or, once all are held, the last.
  Position& position() { return positions_.back(); }
  Journal* journal() { return journal_ ? &*journal_ : nullptr; }
  Receipt* receipt() { return receipt_ ? &*receipt_ : nullptr; }

 private:
  // When its turn had come, and the lease was first found too old to start on.
  struct Stale {
    Time since;
    int tries;
  };

  void join_next();
  bool advance_positions();
  bool run_is_needed(bool holds);
  Progress finish();
  bool lease_is_usable();
  void beat();

  Step& step_;
  Session& session_;
  const Plan& plan_;
  Arrival& arrival_;
  std::string id_;
  std::vector<std::string> order_;
  std::deque<Position> positions_;
  Heartbeat heartbeat_;
  std::optional<Slot> slot_;
  std::optional<Journal> journal_;
  std::optional<Receipt> receipt_;
  std::optional<Failure> verdict_;  // a skip, or that the lease will never do
  std::optional<Time> queued_at_;   // in the last place
  std::optional<Stale> stale_;
};

}  // namespace zklock::core
