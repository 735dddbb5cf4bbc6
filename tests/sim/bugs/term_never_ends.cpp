// The end of a term is not recorded.
#include "core/lock/term_record.h"

namespace zklock::core {

Task<> end_term(Client& /*zk*/, const LockPlan& /*plan*/, Token /*token*/) { co_return Done{}; }

}  // namespace zklock::core
