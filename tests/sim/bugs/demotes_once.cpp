// An on-demote that is owed is never tried again.
#include "core/election/demotion.h"

namespace zklock::core {

void Demotion::advance(bool /*may_start*/) {}

}  // namespace zklock::core
