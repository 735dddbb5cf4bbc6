// The end of a term is not recorded.
#include "core/election/term_record.h"

namespace zklock::core {

Task<> end_term(Client& /*zk*/, const Plan& /*plan*/, Token /*token*/, StopReason /*reason*/) {
  co_return Done{};
}

}  // namespace zklock::core
