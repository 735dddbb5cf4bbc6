#include "core/hold/hold.h"

#include "core/hold/ephemeral_hold.h"
#include "core/hold/owned_hold.h"
#include "core/hold/step_hold.h"

namespace zklock::core {

void Hold::describe_to_job(const Tickets& tickets, Environment& variables,
                           std::vector<std::string>& held) const {
  if (!plan_.slots.empty()) variables.emplace_back("ZKLOCK_SLOT", plan_.slots[tickets.slot.value_or(0)]);
  held.push_back(tickets.own().ticket.id);
}

std::unique_ptr<Hold> make_hold(const Part& call, const Plan& plan, const std::string& id, Stake stake) {
  if (plan.is_step()) return std::make_unique<StepHold>(call, id, stake);
  if (plan.owner) return std::make_unique<OwnedHold>(call, id, stake);
  if (plan.persist) return std::make_unique<DurableHold>(call, id, stake);
  return std::make_unique<EphemeralHold>(call, id, stake);
}

}  // namespace zklock::core
