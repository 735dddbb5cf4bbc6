// The front's way to stderr. It writes only what stderr will take, so that a full pipe or a frozen terminal
// never keeps the front from forwarding a signal or killing the tree.
#pragma once

#include <string>
#include <string_view>

#include "os/poller.h"

namespace zklock::supervise {

class Printer {
 public:
  void say(std::string_view text);

  // Replaces the live line; an empty one takes it down.
  void show(std::string_view text);

  void prepare(os::Poller& poller) const;
  void flush();

  // Waits a moment for stderr to take the rest.
  void finish();

 private:
  std::string backlog_;
  bool showing_ = false;
};

}  // namespace zklock::supervise
