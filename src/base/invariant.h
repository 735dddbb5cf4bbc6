// What safety rests on is asserted, in every build. The exception ends the keeper, which kills the tree
// first; in a task it ends the call. The simulation takes either for a violation.
#pragma once

namespace zklock {

void invariant(bool holds, const char* what);

}  // namespace zklock
