// Asks this host about the process that a ticket or a term names.
#pragma once

#include <map>

#include "core/call/plan.h"
#include "core/machine/step.h"
#include "core/session/client.h"

namespace zklock::core {

class Neighbours {
 public:
  Neighbours(Step& step, Client& zk, const Plan& plan) : step_(step), zk_(zk), plan_(plan) {}

  // A number from another host, boot or PID namespace stands for no process here.
  Task<Seen> look_at(std::optional<std::int64_t> pid, std::optional<std::string> pid_space);
  void hear(const Seen& seen) { seen_[seen.pid] = seen; }

 private:
  Step& step_;
  Client& zk_;
  const Plan& plan_;
  std::map<std::int64_t, Seen> seen_;
};

}  // namespace zklock::core
