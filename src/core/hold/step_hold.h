// The hold of a step: a command with --owner, which runs under the hold that acquire has left.
//
// Its ticket is a child of that hold's ticket, and is renewed like any durable one. ZooKeeper deletes no node
// that has a child, so the lock cannot move until the step has deleted its ticket, or that has expired. Each
// step writes only its own for its lease, so none can starve another.
//
// It also renews the owner's hold, so that this stays for the next step, and obeys a request to stop that is
// written there. Neither matters to the lease.
#pragma once

#include "core/hold/durable_hold.h"

namespace zklock::core {

class StepHold : public DurableHold {
 public:
  using DurableHold::DurableHold;

  Task<Entry> join(std::string name, std::string id, TicketInfo info) override;
  Task<> take(Tickets& tickets, InTurn in_turn) override;
  Task<> keep(Tickets& tickets) override;
  Task<> keep_inherited() override;
  void describe_to_job(const Tickets& tickets, Environment& variables,
                       std::vector<std::string>& held) const override;

 private:
  Task<std::vector<std::string>> queues() override;
  std::string stays_until() const override { return "this step expires, in up to the hold's --persist"; }
  Task<> delete_or_keep(Release how) override;
  Task<> read_hold(std::string path, bool watch);
  Task<> refuse_unless_held(ServerTime now);
  Task<> mind_hold(Tickets& tickets);
  Multi renewal() const { return {{Set{hold_->path, hold_->data, hold_->stat.version}}}; }

  std::optional<Entry> hold_;  // the owner's, as last read
  Time joined_;                // no later than the sending of its ticket
};

}  // namespace zklock::core
