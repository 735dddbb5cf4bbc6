// A hold expires --persist after it began, and not after its last write.
#include "core/queue/entry.h"

namespace zklock::core {

std::optional<ServerTime> Entry::expires() const {
  if (!marked()) return std::nullopt;
  return since() + std::chrono::ceil<std::chrono::milliseconds>(info.durable->persist);
}

}  // namespace zklock::core
