#include <gtest/gtest.h>

#include <random>

#include "../fuzz/parsers.h"
#include "fixture.h"

TEST(Parsers, KeepTheirPromisesOnMutatedInput) {
  auto seeds = zklock::split(fixture("../fuzz/seeds.txt"), '\n');
  for (const std::string name : {"runs.json", "slot.json", "ticket-names.txt", "ticket-stopping.json",
                                 "ticket-durable.json", "ticket-name-durable.txt", "ticket-name-ranked.txt",
                                 "ticket-candidate.json", "runs-history.json", "term.json"}) {
    seeds.push_back(fixture("v1/" + name));
  }
  std::mt19937 random(1);
  for (int round = 0; round < MUTATIONS; ++round) {
    std::string input = seeds[random() % seeds.size()];
    for (auto edits = random() % 4; edits > 0; --edits) {
      const std::string& donor = seeds[random() % seeds.size()];
      const std::string piece = random() % 3 == 0 ? std::string(1, static_cast<char>(random()))
                                                  : donor.substr(random() % donor.size(), random() % 12);
      input.replace(random() % (input.size() + 1), random() % 6, piece);
    }
    ASSERT_EQ(LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(input.data()), input.size()), 0);
  }
}
