// A waiter's eye on the durable tickets in its way: it deletes each as soon as its time is up.
#pragma once

#include "core/plan/part.h"
#include "core/queue/entry.h"

namespace zklock::core {

class Sweeper : Part {
 public:
  explicit Sweeper(const Part& call) : Part(call) {}

  // ZooKeeper's clock has reached at least that time.
  void set_clock(ServerTime time);
  // From now on these, by the names of their nodes.
  void follow(const std::map<std::string, Entry>& tickets);

  // Whether each is known to stay for now, so that the lock may be called busy.
  bool all_stay() const;
  // As it was given, and with what is known of its keeper.
  const Entry* find(const std::string& node) const;
  std::optional<Outcome> outcome() const;

 private:
  struct Case {
    Entry entry;
    bool stays = false;
    std::optional<Task<>> task;
  };
  Task<> sweep(Case& each);

  ServerTime clock_;
  Time clock_read_;
  std::map<std::string, Case> cases_;
};

}  // namespace zklock::core
