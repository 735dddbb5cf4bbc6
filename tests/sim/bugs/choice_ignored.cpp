// evict --to counts for nothing.
#include "core/election/succession.h"

namespace zklock::core {

bool outranks(const Entry& rival, const Entry& own) {
  return std::pair(rival.info.candidate->priority, own.seniority()) >
         std::pair(own.info.candidate->priority, rival.seniority());
}

}  // namespace zklock::core
