// --check-fall is ignored.
#include "core/election/health.h"

namespace zklock::core {

void Health::failed(const std::string& how) {
  passes_needed_ = plan_.hooks.check_rise;
  complaint_ = how;
}

}  // namespace zklock::core
