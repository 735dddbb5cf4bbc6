// Only a choice makes a candidate give way.
#include "core/election/succession.h"

namespace zklock::core {

bool outranks(const Entry& rival, const Entry& own) { return rival.chosen() && !own.chosen(); }

}  // namespace zklock::core
