// The system's own time zones.
#pragma once

#include <cstdlib>
#include <ctime>

#include "base/period.h"
#include "os/zone.h"

namespace zklock {

// It is good until the next is used.
inline TimeZone use_zone(const char* name) {
  setenv("TZ", name, 1);
  tzset();
  return os::utc_offset;
}

}  // namespace zklock
