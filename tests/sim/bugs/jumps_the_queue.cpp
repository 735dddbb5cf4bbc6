// A call starts as soon as it has a ticket.
#include "core/call/attempt.h"

namespace zklock::core {

Attempt::Progress Attempt::pursue(bool /*may_start*/) {
  keep();
  return position().queued() ? Progress::ready : Progress::waiting;
}

}  // namespace zklock::core
