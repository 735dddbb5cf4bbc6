// --supersede and --order: whether a waiter is to leave the queue for a rival.
#pragma once

#include "core/queue/queue.h"
#include "core/queue/watches.h"

namespace zklock::core {

// A call with an order is superseded only by one that is at least as high, so the highest always stays.
bool is_superseded(const Entry& own, const Entry& rival, bool force);

// The tickets that may supersede it, as far as their names tell; the likeliest first. One whose turn has come
// minds none behind it, or a steady stream of callers would keep them all from running.
std::vector<const Ticket*> possible_rivals(const Queue& queue, const Entry& own, bool holds, bool force);

enum class Rivalry { none, unread, lost };

class Rivals : Part {
 public:
  Rivals(const Part& call, Watches& watches) : Part(call), watches_(watches) {}

  // The queue need not be current: a herd would leave a waiter no listing that is.
  Rivalry judge(const Queue& queue, const Entry& own, bool holds);
  // Once it has lost, and may leave.
  const std::optional<Outcome>& outcome() const { return outcome_; }

 private:
  bool lock_is_in_use(const Queue& queue, const Ticket& own, bool holds);

  Watches& watches_;
  std::pair<std::string, Time> last_holder_;  // its node, and since when it is known as that
  std::optional<Outcome> outcome_;
};

}  // namespace zklock::core
