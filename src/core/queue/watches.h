// The tickets of one queue that a call has read, and watches. It reads one again when that changes, but not
// for the mere renewal of a durable one.
#pragma once

#include <set>

#include "core/queue/sweeper.h"

namespace zklock::core {

class Watches : Part {
 public:
  // Hears the answer to each read, and of a deletion that is found in any other way.
  using Listener = std::function<void(const Ticket&, const Reply&)>;
  Watches(const Part& call, const std::string& lock, const Sweeper& sweeper, Listener listener)
      : Part(call), lock_(lock), sweeper_(sweeper), listener_(std::move(listener)) {}

  // Does nothing if the watch on it is still set.
  void watch(const Ticket& ticket);
  // As it was last read, if it has been.
  const Entry* find(const Ticket& ticket) const;

  void changed(const std::string& node);
  void forget(const std::string& node);
  void forget_unwatched();
  void reconnected();
  // Whether anything has been read since the last call, or must be read again.
  bool take_news();

 private:
  const std::string& lock_;
  const Sweeper& sweeper_;
  Listener listener_;
  std::set<std::string> watched_;
  std::set<std::string> watched_for_end_;
  std::map<std::string, Entry> read_;
  bool news_ = false;
};

}  // namespace zklock::core
