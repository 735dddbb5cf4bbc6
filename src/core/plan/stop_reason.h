// Why a job is stopping.
#pragma once

#include <string_view>

namespace zklock::core {

// When there are several reasons, the later in this list counts.
enum class StopReason {
  none,
  finished,  // the command exited, or the process of --pid did
  signalled,
  released,
  elect_failed,
  unhealthy,
  overran,
  evicted,
  lapsed,     // the lease is running out
  gone,       // the ticket is
  abandoned,  // zklock was killed
};

// The value of ZKLOCK_REASON for on-demote.
inline std::string_view reason_name(StopReason reason) {
  switch (reason) {
    case StopReason::signalled: return "signal";
    case StopReason::elect_failed: return "elect-failed";
    case StopReason::unhealthy: return "unhealthy";
    case StopReason::evicted: return "evicted";
    case StopReason::lapsed:
    case StopReason::gone: return "lost";
    case StopReason::abandoned: return "killed";
    default: return "exited";
  }
}

}  // namespace zklock::core
