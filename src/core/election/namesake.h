// A fence finds its target by the id, so two live candidates with a fence cannot share one.
#pragma once

#include "core/plan/part.h"

namespace zklock::core {

// Once the call has its ticket, or its node aside. Ends it if such a candidate came earlier.
Task<> refuse_namesake(Client& zk, const Plan& plan, const Part& call);

}  // namespace zklock::core
