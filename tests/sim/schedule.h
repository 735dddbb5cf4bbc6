// One schedule: a kind of lock, a few callers, and faults, all drawn from a seed.
#pragma once

#include <cstdint>

namespace zklock::sim {

struct Summary {
  std::uint64_t fingerprint = 0;
  int faults = 0;
  int runs = 0;
};

// Throws a Violation if an invariant is broken.
Summary run_schedule(std::uint64_t seed, bool traced);

}  // namespace zklock::sim
