// Keeps a caller's lease up, at the least cost to the ensemble. Every T/8 a holder, or a waiter that is
// next, sends a sync and a write. Other waiters send one read, which their server answers alone; it is what
// lets them have a lease two round trips after they come to need one.
#pragma once

#include <string>
#include <vector>

#include "core/session/session.h"

namespace zklock::core {

class Heartbeat {
 public:
  Heartbeat(Step& step, Session& session) : step_(step), session_(session) {}

  void reconnected();

  // The paths of the tickets that need the lease; none for a waiter further back.
  void advance(const std::vector<std::string>& tickets);

  // Its tries at a new lease so far: each connection, and each write that was answered in whatever way.
  int tries() const { return tries_; }

 private:
  bool just_too_soon();
  void beat(Request request);
  void schedule(bool leased);

  Step& step_;
  Session& session_;
  Time next_ = never;
  int tries_ = 0;
  bool busy_ = false;
  bool refused_ = false;  // the last write failed, so the next waits for the next beat
};

}  // namespace zklock::core
