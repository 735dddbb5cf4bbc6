// simulate COUNT [FIRST_SEED]              runs so many schedules, and stops at the first violation
// simulate --trace SEED                    replays one, and tells what happens
// simulate --find TEXT FIRST_SEED [THEME]  succeeds at the first violation with that text
#include <fmt/format.h>

#include <string>
#include <vector>

#include "scenario.h"

namespace {

// A bug can break several invariants, and which comes first is a matter of chance.
int find_violation(const std::string& text, std::uint64_t first, const std::string& theme) {
  for (std::uint64_t seed = first; seed < first + 300'000; ++seed) {
    try {
      zklock::sim::Scenario scenario(seed, false);
      if (theme.empty() || scenario.theme() == theme) scenario.run();
    } catch (const std::exception& violation) {
      fmt::print("violation at seed {}: {}\n", seed, violation.what());
      if (std::string(violation.what()).find(text) != std::string::npos) return 0;
    }
  }
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  std::uint64_t seed = 0;
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.at(0) == "--find")
      return find_violation(arguments.at(1), std::stoull(arguments.at(2)), argc > 4 ? arguments[3] : "");
    const bool traced = arguments.at(0) == "--trace";
    const std::uint64_t count = traced ? 1 : std::stoull(arguments[0]);
    const std::uint64_t first = arguments.size() > 1 ? std::stoull(arguments[1]) : 1;
    std::uint64_t faults = 0;
    std::uint64_t runs = 0;
    std::uint64_t fingerprint = 0;
    for (seed = first; seed < first + count; ++seed) {
      const auto summary = zklock::sim::Scenario(seed, traced).run();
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
