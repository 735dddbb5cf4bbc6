// How long the session is certain to last. docs/safety.md gives the argument; in short:
//
// Only the ensemble's leader expires sessions, and a follower reports activity only when the leader pings it,
// every half tick. An answer therefore proves nothing by itself. On one connection it takes three:
//   1. any request, which marks the session as active on that server;
//   2. a sync or write sent over T/4 (at least half a tick) after that answer, so that a ping came between;
//   3. a write sent after that answer, which reaches the leader behind the report and shows that it has a
//   quorum.
// Then the session lasts until T after the first was sent.
#pragma once

#include <algorithm>
#include <deque>

#include "base/time.h"

namespace zklock::core {

// The session, or a durable hold, cannot expire before base + timeout. That span is budgeted here.
struct LeaseSpan {
  Time base;
  Duration timeout{};
  bool by_persist = false;  // else by the session timeout; for messages

  // Heartbeats keep the base within about 3T/8. A command starts only this close to that, which leaves T/3
  // for an outage and some time to reconnect. Slow answers age every lease, so there it may start later, as
  // long as the next renewal still comes in time, and those after it, which take T/4 and five round trips.
  Time fresh_until(Duration round_trip) const {
    const Time prompt = base + timeout * 2 / 5;
    if (base + timeout / 4 + 5 * round_trip > stop_at()) return prompt;
    return std::clamp(base + timeout * 3 / 8 + 3 * round_trip, prompt, stop_at() - 2 * round_trip);
  }
  // The command is told to stop.
  Time stop_at() const { return base + timeout * 4 / 5; }
  // If on-demote is to follow, the command is killed early enough to leave it T/10.
  Time demote_at() const { return base + timeout * 17 / 20; }
  // All must be dead. The last T/20 is for clock drift, and for the kill to take effect.
  Time deadline() const { return base + timeout * 19 / 20; }
};

class Lease {
 public:
  enum class Proof { read, sync, write };

  // What a request, sent at a certain moment, will prove by being answered.
  struct Stamp {
    Time sent;
    Time ripe;
    Time reported;
  };

  explicit Lease(LeaseSpan span) : span_(span) {}

  // Creating a session is a write in itself. Resuming one reaches a leader, but maybe a deposed one.
  void created(Time dialed, Duration timeout);
  void resumed(Time dialed, Duration timeout);

  Stamp stamp(Time now);
  void answered(Proof proof, const Stamp& stamp, Time now);

  bool gains_by_sync(Time now) { return stamp(now).ripe > reported_ + grain(); }
  // When step 2 becomes possible for the oldest request that is still too young for it.
  Time next_ripe() const;
  bool gains_by_write() const { return reported_ > span_.base + grain(); }
  const LeaseSpan& span() const { return span_; }

 private:
  struct Activity {
    Time sent;
    Time answered;
  };

  // Gains smaller than this are not worth a request.
  Duration grain() const { return span_.timeout / 64; }

  LeaseSpan span_;
  std::deque<Activity> recent_;  // past step 1
  Time ripe_;                    // the latest activity that is old enough for step 2
  Time reported_;                // the latest that is past step 2
};

}  // namespace zklock::core
