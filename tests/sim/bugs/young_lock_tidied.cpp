// forget --older-than goes by the queue alone.
#include "core/admin/tidy.h"

namespace zklock::core {

bool is_idle_since(const Belongings& found, ServerTime /*time*/) { return found.view.members.empty(); }

}  // namespace zklock::core
