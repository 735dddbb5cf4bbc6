// simulate COUNT [FIRST_SEED]  runs so many schedules, and stops at the first that breaks an invariant
// simulate --trace SEED        replays one, and tells what happens
#include <fmt/format.h>

#include <string>
#include <vector>

#include "schedule.h"

int main(int argc, char** argv) {
  std::uint64_t seed = 0;
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const bool traced = arguments.at(0) == "--trace";
    const std::uint64_t count = traced ? 1 : std::stoull(arguments[0]);
    const std::uint64_t first = arguments.size() > 1 ? std::stoull(arguments[1]) : 1;
    std::uint64_t faults = 0;
    std::uint64_t runs = 0;
    std::uint64_t fingerprint = 0;
    for (seed = first; seed < first + count; ++seed) {
      const auto summary = zklock::sim::run_schedule(seed, traced);
      faults += summary.faults;
      runs += summary.runs;
      fingerprint ^= summary.fingerprint;
    }
    fmt::print("{} schedules, {} faults, {} commands, no violation (fingerprint {:016x})\n", count, faults,
               runs, fingerprint);
    return 0;
  } catch (const std::exception& error) {
    std::printf("violation at seed %s: %s\n", std::to_string(seed).c_str(), error.what());
    return 1;
  }
}
