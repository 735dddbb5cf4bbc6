// The hold of acquire --owner. If the owner has one already, the call renews that, and needs no turn. If the
// owner has lost one, as a receipt without its ticket shows, the call is refused until that is acknowledged.
#pragma once

#include "core/hold/durable_hold.h"

namespace zklock::core {

class OwnedHold : public DurableHold {
 public:
  using DurableHold::DurableHold;

  Task<> vet(const Tickets& tickets) override;
  bool needs_no_turn(const Tickets& tickets) const override;
  Task<> take(Tickets& tickets, InTurn in_turn) override;

 private:
  Task<> vet_before_superseding() override;
  Task<std::set<std::string>> receipts(bool watch = false);
  Outcome unacknowledged_loss() const;
  Task<> forget_losses(Token before);
  Task<> adopt(Tickets& tickets, Entry hold);
};

}  // namespace zklock::core
