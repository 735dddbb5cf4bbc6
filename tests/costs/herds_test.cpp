// The requests of a herd grow in proportion to its size.
#include <gtest/gtest.h>

#include "stage.h"

namespace zklock::sim {
namespace {

using namespace core;
using namespace std::chrono_literals;

struct Herd {
  const char* name;
  int most_each;  // requests a caller, with that which closes its session
  std::function<Plan(const Stage& stage, int index)> plan;
};

void PrintTo(const Herd& herd, std::ostream* out) { *out << herd.name; }

// A herd of runs, each with that change.
Herd runs(const char* name, int most_each, const std::function<void(Plan&, int)>& change) {
  return {name, most_each, [change](const Stage& stage, int index) {
            Plan plan = stage.run();
            change(plan, index);
            return plan;
          }};
}

void count_slots(Plan& plan) {
  plan.slots = {"w", "x", "y", "z"};
  plan.kind = counted_kind(plan.slots);
}

void order(Plan& plan, int number) {
  plan.supersede = true;
  plan.info.order = number;
}

int shuffled(int index) { return index * 7919 % 1009; }

std::vector<Herd> herds() {
  return {
      runs("Exclusive", 12, [](Plan& /*plan*/, int /*index*/) {}),
      runs("Nonblock", 9, [](Plan& plan, int /*index*/) { plan.wait = 0s; }),
      runs("Verbose", 15, [](Plan& plan, int /*index*/) { plan.verbose = plan.narrates = true; }),
      runs("ReadersAndWriters", 10,
           [](Plan& plan, int index) { plan.kind.mode = index % 5 == 0 ? Mode::exclusive : Mode::shared; }),
      runs("Slots", 17, [](Plan& plan, int /*index*/) { count_slots(plan); }),
      runs("Pins", 35,
           [](Plan& plan, int index) {
             count_slots(plan);
             plan.pin = plan.slots[index % 4];
           }),
      runs("TwoLocks", 16,
           [](Plan& plan, int /*index*/) {
             plan.names = {"a", "b"};
           }),
      runs("Durable", 20, [](Plan& plan, int /*index*/) { plan.persist = 1h; }),
      runs("Record", 42, [](Plan& plan, int /*index*/) { plan.schedule.record = true; }),
      runs("MinInterval", 12, [](Plan& plan, int /*index*/) { plan.schedule.min_interval = 1h; }),
      {"Every", 12, [](const Stage& stage, int /*index*/) { return stage.every(24h); }},
      runs("OneKey", 13, [](Plan& plan, int /*index*/) { plan.schedule.once = "key"; }),
      runs("ManyKeys", 29, [](Plan& plan, int index) { plan.schedule.once = std::to_string(index); }),
      runs("Supersede", 11, [](Plan& plan, int /*index*/) { plan.supersede = true; }),
      runs("RisingOrders", 14, order),
      runs("FallingOrders", 8, [](Plan& plan, int index) { order(plan, 1000 - index); }),
      runs("ShuffledOrders", 8, [](Plan& plan, int index) { order(plan, shuffled(index)); }),
      runs("WholePools", 17,
           [](Plan& plan, int index) {
             count_slots(plan);
             if (index % 10 != 0) return;
             plan.kind.mode = Mode::exclusive;
             plan.slots.clear();
           }),
      runs("OneHotfix", 40, [](Plan& plan, int index) { plan.priority = index == 49 ? 1 : 0; }),
      runs("ThreePriorities", 32, [](Plan& plan, int index) { plan.priority = index % 3; }),
      runs("RisingPriorities", 58, [](Plan& plan, int index) { plan.priority = index; }),
      runs("FallingPriorities", 12, [](Plan& plan, int index) { plan.priority = -index; }),
      runs("ShuffledPriorities", 58, [](Plan& plan, int index) { plan.priority = shuffled(index); }),
      {"Candidates", 16, [](const Stage& stage, int /*index*/) { return stage.candidate(0); }},
      {"Priorities", 18, [](const Stage& stage, int index) { return stage.candidate(index % 3); }},
      {"DistinctPriorities", 38,
       [](const Stage& stage, int index) { return stage.candidate(shuffled(index)); }},
  };
}

// They arrive within a tenth of a second. All runs then end; an election has a leader, and one change of it.
double requests_each(const Herd& herd, int size) {
  Stage stage(2ms);
  stage.finish(stage.call(stage.run()));
  const int before = stage.requests();
  const bool elects = herd.plan(stage, 0).purpose == Purpose::lead;
  for (int index = 0; index < size; ++index) {
    stage.call(herd.plan(stage, index), elects ? 10s : 5ms);
    stage.pass(Duration(100ms) / size);
  }
  stage.until([&] { return elects ? stage.starts() == 3 : stage.all_ended(); });
  if (elects) stage.pass(5s);
  EXPECT_GT(stage.starts(), 1U);
  return static_cast<double>(stage.requests() - before) / size;
}

class Herds : public testing::TestWithParam<Herd> {};

TEST_P(Herds, KeepToOneBudgetForEachCallerAt50AndAt500) {
  for (const int size : {50, 500}) EXPECT_LE(requests_each(GetParam(), size), GetParam().most_each) << size;
}

INSTANTIATE_TEST_SUITE_P(Each, Herds, testing::ValuesIn(herds()));

// They come one by one while the lock is held, and then all run.
TEST(Priorities, OfALongQueueKeepToABudgetForEach) {
  const std::map<std::string, std::function<int(int, int)>> orders{
      {"the last", [](int index, int size) { return index == size - 1 ? 1 : 0; }},
      {"the later half", [](int index, int size) { return index < size / 2 ? 0 : 1; }},
      {"three", [](int index, int /*size*/) { return index % 3; }},
      {"rising", [](int index, int /*size*/) { return index; }},
      {"shuffled", [](int index, int /*size*/) { return shuffled(index); }}};
  for (const auto& [name, priority] : orders) {
    for (const int size : {50, 500}) {
      Stage stage(2ms);
      Host& holder = stage.hold(stage.run());
      const int before = stage.requests();
      std::vector<std::pair<int, int>> ranks;
      for (int index = 0; index < size; ++index) {
        Plan plan = stage.run();
        plan.priority = priority(index, size);
        Host& host = stage.call(plan, 1ms);
        host.on_start = [&ranks, rank = std::pair(-plan.priority, index)] { ranks.push_back(rank); };
        stage.pass(10ms);
      }
      holder.signal(SIGTERM);
      stage.until([&] { return stage.all_ended(); });
      EXPECT_EQ(std::ssize(ranks), size);
      EXPECT_TRUE(std::ranges::is_sorted(ranks)) << name << size;
      EXPECT_LE((stage.requests() - before) / size, 63) << name << size;
    }
  }
}

TEST(Steps, SideBySideKeepToABudgetForEach) {
  for (const int size : {50, 500}) {
    Stage stage(2ms);
    Plan plan = stage.acquire();
    plan.persist = 5min;
    plan.owner = "pipeline";
    stage.finish(stage.call(plan));
    Plan step = stage.run();
    step.owner = plan.owner;
    const int before = stage.requests();
    const std::size_t starts = stage.starts();
    for (int index = 0; index < size; ++index) {
      stage.call(step, 1s);
      stage.pass(Duration(100ms) / size);
    }
    stage.until([&] { return stage.all_ended(); });
    EXPECT_EQ(stage.starts(), starts + size);
    EXPECT_LE((stage.requests() - before) / size, 44) << size;
  }
}

TEST(Handover, ToTheLastOfAHerdKeepsToABudgetForEach) {
  for (const int size : {50, 500}) {
    Stage stage(2ms);
    stage.hold(stage.candidate(0));
    for (int index = 1; index < size; ++index) stage.call(stage.candidate(0), 1h);
    stage.pass(1s);
    const Host& heir = stage.call(stage.candidate(0), 1h);
    stage.pass(1s);
    const int before = stage.requests();
    stage.admin().hand_over(std::to_string(size));
    stage.until([&] { return stage.starts() == 2; });
    EXPECT_TRUE(stage.started(heir));
    EXPECT_LE((stage.requests() - before) / size, 32) << size;
  }
}

TEST(Supersede, AStreamOfCallersDoesNotKeepAllFromRunning) {
  Stage stage(100ms);
  Plan plan = stage.run();
  plan.supersede = true;
  for (int index = 0; index < 100; ++index) {
    stage.call(plan, 1s);
    stage.pass(100ms);
  }
  // Of the ten that there was time for.
  EXPECT_GE(stage.starts(), 6U);
  const Host& last = stage.call(plan);
  EXPECT_EQ(stage.finish(last), Ending::ran);
}

}  // namespace
}  // namespace zklock::sim
