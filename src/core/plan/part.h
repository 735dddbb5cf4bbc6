// What all the parts of one call work with. The Call makes the first, and each part begins as a copy of that.
#pragma once

#include <map>

#include "core/plan/plan.h"
#include "core/session/client.h"

namespace zklock::core {

// The answers to LookAt, by pid.
using Sightings = std::map<std::int64_t, Seen>;

class Part {
 public:
  Part(Step& step, Session& session, Client& zk, const Plan& plan, Sightings& seen)
      : step_(step), session_(session), zk_(zk), plan_(plan), seen_(seen) {}

  // Asks this host about the process that a ticket or a term names. A number from another host, boot or PID
  // namespace stands for no process here.
  Task<Seen> look_at(std::optional<std::int64_t> pid, std::optional<std::string> pid_space) const;

 protected:
  Step& step_;
  Session& session_;
  Client& zk_;
  const Plan& plan_;

 private:
  Sightings& seen_;
};

}  // namespace zklock::core
