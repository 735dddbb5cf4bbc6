// status does not look for the ticket of a run that has no result yet.
#include "core/queue/view.h"

namespace zklock::core {

bool LockView::crashed() const { return runs.last_run && runs.last_run->result == RunResult::running; }

}  // namespace zklock::core
