// A call leaves as soon as its job is told to stop.
#include "core/call/call.h"

namespace zklock::core {

void Call::advance_job() {
  heed_tickets();
  job_->advance();
  if (job_->stopping()) end_job();
}

}  // namespace zklock::core
