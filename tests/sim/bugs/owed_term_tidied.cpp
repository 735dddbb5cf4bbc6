// forget --older-than drops any term.
#include "core/admin/tidy.h"

namespace zklock::core {

bool is_owed(const Belongings& /*found*/) { return false; }

}  // namespace zklock::core
