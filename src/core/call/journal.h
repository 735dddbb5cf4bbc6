// What --log is told of a call's hold and of its end. The end comes ahead of the release, so that the times
// in the logs of two holders never overlap.
#pragma once

#include "core/call/job_result.h"
#include "core/front/checkpoint.h"

namespace zklock::core {

class Journal : Part {
 public:
  explicit Journal(const Part& call) : Part(call) {}

  void acquired(const Tickets& tickets, const Tally& tally);
  void inherited(const Tally& tally);
  // With its job, if it had one.
  void ended(const Checkpoint& call, const std::string& message, const JobResult* job);
  void exited(const Exited& hook);
  // Whether the end of an acquire is for the next to tell, as its ticket is gone.
  bool in_doubt(const JobResult& job) const;
  // release deletes the receipt with the ticket, and nothing else does.
  Task<> settle_doubt(Leaving& leaving, Checkpoint call, std::string message, JobResult job);

  // Turns each event that names no lock into one for each lock, with its token.
  void address(std::vector<Action>& actions) const;

 private:
  void add_with_owner(Log log);

  std::vector<Token> tokens_;  // as far as they are known
};

}  // namespace zklock::core
