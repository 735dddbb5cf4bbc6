// A term counts as ended in order although its on-demote has failed.
#include "core/call/call.h"

namespace zklock::core {

bool Call::term_is_clean() const { return term_ && job_->result().begun && job_->over(); }

}  // namespace zklock::core
