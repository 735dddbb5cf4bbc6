// A candidate without a fence follows a term that waits for one.
#include "core/election/term_record.h"

namespace zklock::core {

bool bars(const TermRecord& last, const TicketInfo& candidate) {
  return last.failed && (!candidate.fences || is_own_term(last, candidate));
}

}  // namespace zklock::core
