// The zones of the callers are never compared.
#include "core/runs/schedule.h"

namespace zklock::core {

std::optional<std::string> zone_mismatch(const Schedule& /*schedule*/, const RunRecord& /*record*/) {
  return std::nullopt;
}

}  // namespace zklock::core
