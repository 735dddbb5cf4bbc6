// The kill of a tree as a loop carries it out, the keeper's or the front's: pass after pass for as long as it
// takes, with a word about what will not die.
#pragma once

#include <functional>
#include <string>

#include "os/poller.h"
#include "os/process/tree.h"

namespace zklock::supervise {

using Complain = std::function<void(const std::string&)>;

// "cannot kill process 812: REASON"
std::string explain(const os::Survivor& survivor);

class Killer {
 public:
  Killer(os::Tree& tree, Complain complain) : tree_(tree), complain_(std::move(complain)) {}

  void begin();
  void stop() { active_ = false; }
  bool active() const { return active_; }

  void prepare(os::Poller& poller) const;
  // To be called after reaping. Returns true once, when the tree has gone.
  bool advance();

 private:
  os::Tree& tree_;
  Complain complain_;
  bool active_ = false;
  bool complained_ = false;
};

}  // namespace zklock::supervise
