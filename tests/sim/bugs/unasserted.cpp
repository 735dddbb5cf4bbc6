// In place of the core's assertions, so that it is the referee that has to catch a bug.
#include "base/invariant.h"

namespace zklock {

void invariant(bool /*holds*/, const char* /*what*/) {}

}  // namespace zklock
