// forget --older-than goes by age alone.
#include "core/admin/tidy.h"

namespace zklock::core {

bool is_idle_since(const Belongings& found, ServerTime time) {
  return found.record.code == Code::ok && found.record.stat.modified <= time;
}

}  // namespace zklock::core
