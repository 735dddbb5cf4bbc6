#include "core/queue/queue.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "core/queue/rank.h"

namespace zklock::core {
namespace {

// One ticket a letter: x exclusive, s shared, n one of three, w all three. A digit is one of three that is
// pinned to that slot, and a, b or c one that is known to have the first, second or third.
Queue queue_of(std::string_view kinds) {
  std::vector<std::string> nodes;
  for (const char letter : kinds) {
    Kind kind = counted_kind({"1", "2", "3"});
    if (letter == 's' || letter == 'x') kind = {letter == 's' ? Mode::shared : Mode::exclusive};
    if (letter == 'w') kind.mode = Mode::exclusive;
    const auto pin = letter <= '2' ? std::optional<std::size_t>(letter - '0') : std::nullopt;
    // The ids fall, so that sorting by name would be wrong.
    nodes.push_back(fmt::format("{}{:010}",
                                ticket_prefix({.id = std::to_string(99 - nodes.size()),
                                               .kind = kind,
                                               .style = Style::curator,
                                               .slot = pin,
                                               .pinned = pin.has_value()}),
                                nodes.size()));
  }
  std::ranges::sort(nodes);
  Queue queue = make_queue(nodes);
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    if (kinds[i] >= 'a' && kinds[i] <= 'c') queue[i].slot = kinds[i] - 'a';
  }
  return queue;
}

std::string turns(std::string_view kinds) {
  const Queue queue = queue_of(kinds);
  std::string letters;
  for (const Ticket& ticket : queue) letters += "HNw"[static_cast<int>(turn_of(queue, ticket))];
  return letters;
}

}  // namespace

TEST(Queue, AdmitsByKindAndInOrder) {
  EXPECT_EQ(turns("xxx"), "HNw");
  EXPECT_EQ(turns("ssxs"), "HHwN");
  EXPECT_EQ(turns("xssx"), "HNNw");
  EXPECT_EQ(turns("nnnnn"), "HHHNw");
  EXPECT_EQ(turns("nnwn"), "HHww");
  EXPECT_EQ(turns("nwn"), "HNw");
  EXPECT_EQ(turns("wwn"), "HNw");
  EXPECT_EQ(turns("wnn"), "HNw");
}

TEST(Queue, TheTicketsOfOneSlotWeighAsOne) {
  EXPECT_EQ(turns("012n"), "HHHN");
  EXPECT_EQ(turns("000nnn"), "HNwHHN");
  EXPECT_EQ(turns("a0nnn"), "HNHHN");
  EXPECT_EQ(turns("nnn0"), "HHHN");
  EXPECT_EQ(turns("0x1"), "HNw");
}

TEST(Queue, AWaiterFarBehindPinnedTicketsWatchesFewAndNoSlot) {
  std::string kinds;
  for (int round = 0; round < 20; ++round) kinds += "012";
  const Queue queue = queue_of(kinds);
  EXPECT_EQ(blockers_to_watch(queue, queue.back()).size(), 2U);
  EXPECT_TRUE(slots_to_watch(queue, queue.back()).empty());
}

TEST(Queue, NoWaiterComesNearerUnlessATicketThatItWatchesLeaves) {
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::string_view letters = std::array{"nnnnxsw", "xs", "nnn0012w"}.at(round % 3);
    std::string kinds;
    for (auto size = 2 + random() % 9; size > 0; --size) kinds += letters[random() % letters.size()];
    const Queue queue = queue_of(kinds);
    const auto watched = blockers_to_watch(queue, queue.back());
    Queue rest;
    for (const Ticket& ticket : queue) {
      if (&ticket == &queue.back() || std::ranges::count(watched, &ticket) != 0) rest.push_back(ticket);
    }
    const Turn before = turn_of(queue, queue.back());
    ASSERT_EQ(turn_of(rest, queue.back()), before) << kinds;
    ASSERT_TRUE(round % 3 == 2 || holders(queue).back() == (before == Turn::now)) << kinds;
  }
}

TEST(Queue, IsShownInTheOrderOfTurns) {
  // The first holds, and the third is another library's.
  Queue queue = queue_of("xxxxxxx");
  queue[2].id.clear();
  queue[3].priority = -1;
  queue[5].priority = 1;
  queue[6].priority = 2;
  std::string order;
  for (const Ticket& ticket : in_order_of_turns(queue)) order += std::to_string(ticket.sequence);
  EXPECT_EQ(order, "0265143");
}

TEST(Queue, TakesAnyChildEndingInTenDigitsForAnExclusiveTicket) {
  const Queue queue = make_queue({"stray", "x123", "b0000000002", "_c_zkl.1.future-lock-0000000001"});
  ASSERT_EQ(queue.size(), 2U);
  EXPECT_EQ(queue[0].kind, Kind{});
  EXPECT_TRUE(queue[1].foreign());
}

}  // namespace zklock::core
