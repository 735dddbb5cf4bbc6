// What --persist adds to an attempt. It marks the tickets as held before anything starts, and from then on
// keeps them renewed and their companion in place, in whatever session. A ticket cannot be deleted until
// --persist after its last write, so that gives the lease.
#pragma once

#include <deque>
#include <optional>
#include <string>

#include "core/call/plan.h"
#include "core/lock/position.h"
#include "core/lock/slot.h"

namespace zklock::core {

class DurableHold {
 public:
  DurableHold(Step& step, Session& session, Client& zk, const Plan& plan, std::deque<Position>& positions,
              int& stale_writes)
      : step_(step),
        session_(session),
        zk_(zk),
        plan_(plan),
        positions_(positions),
        stale_writes_(stale_writes) {}

  // Once all the tickets hold. With the mark it takes a slot and leaves a receipt, if the plan has them.
  Task<> begin();

  // The hold that this call's owner has already, if there is one that has not run out.
  const Entry* owners_hold() const;
  // Renews that, and takes it for this call's. False if it has changed meanwhile.
  Task<bool> adopt(Entry hold);
  const std::optional<Entry>& adopted() const { return adopted_; }

  // Through its companion, by one whose writes to the ticket may all come too late for the next renewal.
  const std::optional<StopRequest>& asked_to_stop() const { return asked_to_stop_; }

  // These are for after either.
  std::optional<std::size_t> slot() const;
  LeaseSpan lease() const;

 private:
  const Entry& own() const { return positions_.back().own(); }
  Multi rewrite_all(const std::optional<FreeSlot>& slot) const;
  Task<Reply> mark(std::optional<FreeSlot> slot);
  Task<Reply> write(Multi transaction);
  Task<> renew_while_stale();
  Task<bool> renew_once();
  Task<> renew();
  bool too_old_to_hand_out(Time written) const;
  Outcome too_slow() const;
  Task<> keep_companion();
  bool intact() const;
  std::int64_t versions() const;
  Duration interval() const;

  Step& step_;
  Session& session_;
  Client& zk_;
  const Plan& plan_;
  std::deque<Position>& positions_;
  int& stale_writes_;  // in all attempts, as each may lose its ticket for that
  std::optional<Entry> adopted_;
  std::optional<StopRequest> asked_to_stop_;
  Time written_;  // no later than the sending of the last write that has succeeded
  Time next_renewal_;
  std::optional<Task<>> renewing_;
  std::optional<Task<>> keeping_companion_;
};

}  // namespace zklock::core
