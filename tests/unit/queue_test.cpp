#include "core/lock/queue.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace zklock::core {
namespace {

// One ticket a letter: x exclusive, s shared, n one of three.
Queue queue_of(std::string_view kinds) {
  std::vector<std::string> nodes;
  for (const char letter : kinds) {
    const Kind kind =
        letter == 'n' ? counted_kind({"1", "2", "3"}) : Kind{letter == 's' ? Mode::shared : Mode::exclusive};
    // The ids fall, so that sorting by name would be wrong.
    nodes.push_back(fmt::format("{}{:010}",
                                ticket_prefix(Style::curator, std::to_string(99 - nodes.size()), kind, false),
                                nodes.size()));
  }
  std::ranges::sort(nodes);
  return make_queue(nodes);
}

std::string standings(std::string_view kinds) {
  const Queue queue = queue_of(kinds);
  std::string letters;
  for (const Ticket& ticket : queue) letters += "HNw"[static_cast<int>(standing(queue, ticket))];
  return letters;
}

}  // namespace

TEST(Queue, AdmitsByKindAndInOrder) {
  EXPECT_EQ(standings("xxx"), "HNw");
  EXPECT_EQ(standings("ssxs"), "HHwN");
  EXPECT_EQ(standings("xssx"), "HNNw");
  EXPECT_EQ(standings("nnnnn"), "HHHNw");
}

TEST(Queue, NoWaiterComesNearerUnlessATicketThatItWatchesLeaves) {
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string kinds;
    for (auto size = 2 + random() % 9; size > 0; --size)
      kinds += "nnnnxs"[round % 2 == 0 ? random() % 6 : 4 + random() % 2];
    const Queue queue = queue_of(kinds);
    const auto watched = blockers_to_watch(queue, queue.back());
    Queue rest;
    for (const Ticket& ticket : queue) {
      if (&ticket == &queue.back() || std::ranges::count(watched, &ticket) != 0) rest.push_back(ticket);
    }
    const Standing before = standing(queue, queue.back());
    ASSERT_EQ(standing(rest, queue.back()), before) << kinds;
    ASSERT_EQ(holders(queue).back(), before == Standing::holds) << kinds;
  }
}

TEST(Queue, TakesAnyChildEndingInTenDigitsForAnExclusiveTicket) {
  const Queue queue = make_queue({"stray", "x123", "b0000000002", "_c_zkl.1.future-lock-0000000001"});
  ASSERT_EQ(queue.size(), 2U);
  EXPECT_EQ(queue[0].kind, Kind{});
  EXPECT_TRUE(queue[1].foreign());
}

}  // namespace zklock::core
