// An admin command ignores -w.
#include "core/admin/admin.h"

namespace zklock::core {

void Admin::watch_the_time() {}

}  // namespace zklock::core
