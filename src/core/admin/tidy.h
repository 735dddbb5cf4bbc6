// The rule of forget --older-than.
#pragma once

#include "core/admin/belongings.h"

namespace zklock::core {

// Whether nobody holds, waits or stands aside, and nothing of it was written after that time.
bool is_idle_since(const Belongings& found, ServerTime time);

// Whether the next leader may have to fence its last term, or its candidate to demote.
bool is_owed(const Belongings& found);

}  // namespace zklock::core
