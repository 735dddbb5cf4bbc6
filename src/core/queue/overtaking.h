// --priority, for a waiter in one queue. It gives way by going to the back, since only the order of the
// tickets may admit anybody, and since tokens have to rise.
//
// - A waiter that knows of no priority takes its turn without a request. So the first that comes with one
//   nudges those ahead, by a write to their tickets. From then on they are alert: they list the queue again
//   whenever a ticket that they watch goes.
// - An alert waiter gives way when its turn has come and it is outranked. That alone makes the order right.
// - It also does when it is the next to give way, and then nudges the next. That sorts the queue in one pass,
//   where it would otherwise turn round once for each priority. Nobody waits for this, so it may break off.
#pragma once

#include "core/queue/rank.h"
#include "core/queue/watches.h"

namespace zklock::core {

class Overtaking : Part {
 public:
  Overtaking(const Part& call, Watches& watches) : Part(call), watches_(watches) {}

  // Another has written to its ticket.
  void nudged() { alert_ = true; }
  // Its turn has come, so it may have begun to take a slot or to store something. It never moves again.
  void stay() { stays_ = true; }
  bool stays() const { return stays_; }
  bool alert() const { return alert_ && !stays_; }

  // For each new picture of the queue, which must be current.
  bool must_give_way(const Queue& queue, const Entry& own, bool in_turn);
  // Returns the new ticket, if it has one.
  Task<std::optional<Entry>> give_way(std::string action, Entry own);

 private:
  void alert_others(const Queue& queue, const Entry& own);
  void nudge(const Entry& own, const Ticket& other);
  Task<> write_again(std::string lock, Ticket ticket);

  Watches& watches_;
  bool alert_ = false;
  bool stays_ = plan_.purpose == Purpose::lead;  // else once it holds, or if it may not move
  bool has_alerted_ = false;
  bool has_moved_ = false;  // and has not passed that on yet
  std::map<std::string, Task<>> nudges_;
};

}  // namespace zklock::core
