// forget does not look for the ticket of a term.
#include "core/queue/view.h"

namespace zklock::core {

bool LockView::is_in_use(Token /*token*/) const { return false; }

}  // namespace zklock::core
