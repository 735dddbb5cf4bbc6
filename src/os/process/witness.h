// kill(2) does not tell a process whether it was named itself, or through its group. A second process in the
// same group does: if that has had the signal too, so have all the others there.
#pragma once

#include <sys/types.h>

#include <chrono>

#include "os/fd.h"

namespace zklock::os {

class Witness {
 public:
  // All signals must be blocked. If there is no room for another process, it has seen nothing.
  Witness();
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  ~Witness();

  // To be told of each child that is reaped, whose number may next be another's.
  void reaped(pid_t pid) {
    if (pid == pid_) pid_ = -1;
  }
  // Whether it has had that signal from that sender since it was last asked, or gets it within so long.
  bool had(int signal, pid_t sender, std::chrono::milliseconds patience);

 private:
  pid_t pid_ = -1;
  Fd line_;
  int questions_ = 0;
};

}  // namespace zklock::os
