// Tells a waiter which tickets have the slots that are pinned in its queue. Without pins it sends nothing.
#pragma once

#include "core/plan/part.h"
#include "core/queue/queue.h"

namespace zklock::core {

class SlotWatch : Part {
 public:
  explicit SlotWatch(const Part& call) : Part(call) {}

  // From now on these slots, and no others.
  void follow(const std::set<std::size_t>& slots);
  // Whether each has been read.
  bool current() const { return unread_.empty(); }

  bool take_news() { return std::exchange(news_, false); }
  void annotate(Queue& queue) const;

 private:
  Task<> watch(std::size_t slot);

  std::set<std::size_t> unread_;
  // The last that each was seen to have. A ticket keeps its slot for life, so this never becomes false.
  std::map<std::size_t, std::string> tickets_;
  bool news_ = false;
  std::map<std::size_t, Task<>> watches_;
};

}  // namespace zklock::core
