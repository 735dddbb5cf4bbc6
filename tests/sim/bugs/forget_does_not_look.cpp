// No run is ever taken to be going.
#include "core/queue/view.h"

namespace zklock::core {

bool LockView::is_going(const std::optional<Run>& /*run*/) const { return false; }

}  // namespace zklock::core
