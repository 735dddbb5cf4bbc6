// A caller's clock is never compared with ZooKeeper's.
#include "core/runs/schedule.h"

namespace zklock::core {

std::optional<std::string> clock_problem(Duration /*skew*/) { return std::nullopt; }

}  // namespace zklock::core
