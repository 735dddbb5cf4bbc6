// A term ends the record without an on-demote, though that stands for the candidate's last term too.
#include "core/call/call.h"

namespace zklock::core {

bool Call::is_free_of_debt() const { return inherited_ || term_; }

}  // namespace zklock::core
