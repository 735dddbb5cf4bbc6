// A term whose on-demote has failed may be followed by anybody.
#include "core/election/term_record.h"

namespace zklock::core {

bool bars(const TermRecord& last, const TicketInfo& candidate) {
  return !last.ended && last.wants_fence && !candidate.fences;
}

}  // namespace zklock::core
