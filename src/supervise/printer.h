// The one way to stderr. It writes only what stderr will take, so that a full pipe, a frozen terminal or a
// reader that has gone never holds zklock up, nor ends it.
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

// That of this process. The keeper has the front print for it.
Printer& printer();

// Prints "zklock: MESSAGE".
void complain(std::string_view message);
// To stdout, which may block. Dies of SIGPIPE, as any filter would, if the reader has gone.
void print(std::string_view text);

}  // namespace zklock::supervise
