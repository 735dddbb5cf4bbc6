// The hold of --persist. Its tickets are persistent nodes, which are marked as held before anything starts,
// and from then on renewed, in whatever session. Nobody may delete one until --persist after its last write
// (queue/expiry.h), so that gives the lease.
//
// If the holder is cut off, its renewals go unanswered, and the lease stays where it was. Its session may
// expire, which takes only the companion. If it is back in time, it renews, and makes the companion again.
// Otherwise the Job ends itself by the lease, before a waiter can find the ticket's time to be up.
#pragma once

#include "core/hold/hold.h"
#include "core/hold/slot.h"

namespace zklock::core {

class DurableHold : public Hold {
 public:
  using Hold::Hold;

  Task<Entry> join(std::string name, std::string id, TicketInfo info) override;
  Task<> take(Tickets& tickets, InTurn in_turn) override;
  LeaseSpan lease() const override;
  Task<> keep(Tickets& tickets) override;
  bool survives_session() override;
  Task<> withdraw() override;
  Task<bool> release(Leaving& leaving, Release how) override;
  Duration time_to_release() const override { return session_.span().timeout; }

 protected:
  // Comes before a ticket that would send others away.
  virtual Task<> vet_before_superseding() { co_return Done{}; }
  // Where its tickets are, and the end of a message on how long one stays that cannot be deleted.
  virtual Task<std::vector<std::string>> queues();
  virtual std::string stays_until() const;
  virtual Task<> delete_or_keep(Release how);
  Task<> make_companion(std::string id);
  // Once all the tickets hold. With the mark it takes a slot and leaves a receipt, if the plan has them.
  Task<> begin(Tickets& tickets);
  // The call has that ticket now, which was last written at that time.
  void taken(Tickets& tickets, const Entry& ticket, Time written);
  // For acquire: false if it must be written again. It ends the call if that keeps happening.
  Task<bool> can_hand_out(Time written);
  // Writes the tickets again, for as long as the lease is too old to start on; likewise.
  Task<> freshen(Tickets& tickets);

  Duration persist_ = plan_.persist.value_or(forever);
  bool taken_ = false;  // by this attempt

 private:
  Task<> bear_stale_write();
  Task<> keep_companion(Tickets& tickets);
  Multi rewrite(const Tickets& tickets, const std::optional<FreeSlot>& slot) const;
  Task<Reply> mark(Tickets& tickets, std::optional<FreeSlot> slot);
  Task<Reply> write(Tickets& tickets, Multi transaction);
  Task<bool> renew(Tickets& tickets);
  Duration interval() const;

  Time written_;  // no later than the sending of the last write that has succeeded
  Time next_renewal_;
  int stale_writes_ = 0;  // in all attempts, as each may lose its ticket for that
};

}  // namespace zklock::core
