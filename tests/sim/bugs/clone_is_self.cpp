// Any term with a candidate's id and host is its own.
#include "core/election/term_record.h"

namespace zklock::core {

bool is_own_term(const TermRecord& term, const TicketInfo& candidate) {
  return term.id == candidate.id && term.host == candidate.host;
}

}  // namespace zklock::core
