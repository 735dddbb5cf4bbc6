// Candidates give way for good to one that never takes its turn.
#include "core/election/succession.h"

namespace zklock::core {

bool may_give_way(int /*times*/) { return true; }

}  // namespace zklock::core
