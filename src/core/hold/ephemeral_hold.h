// The ordinary hold. Its tickets and its slot are ephemeral nodes, so the session's lease covers them, and
// the end of the session releases them all at once.
#pragma once

#include "core/hold/hold.h"

namespace zklock::core {

class EphemeralHold : public Hold {
 public:
  using Hold::Hold;

  Task<Entry> join(std::string name, std::string id, TicketInfo info) override;
  Task<> take(Tickets& tickets, InTurn in_turn) override;
  LeaseSpan lease() const override { return session_.span(); }
  std::vector<std::string> for_heartbeat(const Tickets& tickets) const override;
  bool survives_session() override { return false; }
  Task<bool> release(Leaving& leaving, Release how) override;
  // Enough to ride out a short outage, or others would wait a whole session timeout.
  Duration time_to_release() const override { return session_.span().timeout / 3; }

 private:
  Task<std::size_t> take_slot(const Queue& queue, Entry holder);
  Task<> leave_receipt(Token token);
};

}  // namespace zklock::core
