// The last term is never fenced.
#include "core/election/term.h"

namespace zklock::core {

Task<> Term::deal_with(TermRecord /*last*/) { co_return Done{}; }

}  // namespace zklock::core
