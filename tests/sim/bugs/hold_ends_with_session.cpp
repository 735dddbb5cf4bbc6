// A durable hold is given up when its session expires.
#include "core/call/call.h"

namespace zklock::core {

void Call::session_ended() {
  if (acquisition_) acquisition_->drop_attempt();
  if (std::holds_alternative<Waiting>(state_) || needs_any_session_ || !job_) return;
  session_.close();
  job_->stop(StopReason::gone);
}

}  // namespace zklock::core
