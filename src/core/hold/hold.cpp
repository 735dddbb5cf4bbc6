#include "core/hold/hold.h"

#include "core/hold/ephemeral_hold.h"
#include "core/hold/owned_hold.h"

namespace zklock::core {

std::unique_ptr<Hold> make_hold(const Part& call, const Plan& plan, const std::string& id, Stake stake) {
  if (plan.owner) return std::make_unique<OwnedHold>(call, id, stake);
  if (plan.persist) return std::make_unique<DurableHold>(call, id, stake);
  return std::make_unique<EphemeralHold>(call, id, stake);
}

}  // namespace zklock::core
