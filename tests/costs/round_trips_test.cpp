// The round trips of each call, from its start to its exit. One is for TCP, and one for closing.
#include <gtest/gtest.h>

#include "stage.h"

namespace zklock::sim {
namespace {

using namespace core;
using namespace std::chrono_literals;

class RoundTrips : public testing::Test {
 protected:
  // For a lock that has been used in that way before.
  int of_run(const Plan& plan, Ending ending = Ending::ran) {
    const Host& host = stage.call(plan);
    const int count = stage.round_trips_until([&] { return host.ended(); });
    EXPECT_EQ(host.outcome()->ending, ending);
    return count;
  }

  int of_acquire(const Plan& plan) {
    const Host& host = stage.call(plan, 1h);
    return stage.round_trips_until([&] { return plan.persist ? host.ended() : stage.started(host); });
  }

  int of_admin(const std::function<void(Operator&)>& command) {
    Operator& admin = stage.admin();
    command(admin);
    const int count = stage.round_trips_until([&] { return admin.ending().has_value(); });
    EXPECT_EQ(admin.ending(), Ending::done);
    return count;
  }

  int of_release() {
    return of_admin([this](Operator& admin) { admin.release(stage.last_token()); });
  }
  int of_check() {
    return of_admin([this](Operator& admin) { admin.check(stage.last_token()); });
  }
  int of_status() {
    return of_admin([](Operator& admin) { admin.status("a", false); });
  }

  // As the server does after a minute.
  void let_lie() {
    stage.pass(2min);
    for (const Change& change : stage.ensemble().truth().empty_containers())
      stage.ensemble().administer(Multi{{Delete{change.path}}});
  }

  // From the end of a command that fails to the start of the next.
  int of_hand_off(const Plan& plan) {
    Host& earlier = stage.call(plan);
    earlier.command_status = 1;
    stage.finish(earlier);
    Host& first = stage.call(plan, 10s);
    first.command_status = 1;
    stage.until([&] { return stage.started(first); });
    const Host& second = stage.call(plan);
    stage.pass(10s);
    return stage.round_trips_until([&] { return stage.started(second); });
  }

  Stage stage{100ms};
};

TEST_F(RoundTrips, APlainRunTakesThreeAndOneMoreOnAnIdleLock) {
  of_run(stage.run());
  EXPECT_EQ(of_run(stage.run()), 3);
  let_lie();
  EXPECT_EQ(of_run(stage.run()), 4);
}

// A ticket of theirs that came late, from a handshake that was given up, would stay or send others away.
TEST_F(RoundTrips, PersistAndSupersedeWaitForTheSession) {
  for (const bool persists : {false, true}) {
    Plan plan = stage.run();
    plan.supersede = !persists;
    if (persists) plan.persist = 1h;
    of_run(plan);
    const Host& host = stage.call(plan);
    const auto& nodes = stage.ensemble().truth().all();
    const auto has_ticket = [&] {
      return std::ranges::any_of(nodes,
                                 [](const auto& each) { return each.first.starts_with("/z/locks/a/"); });
    };
    stage.pass(200ms);
    EXPECT_FALSE(has_ticket());
    stage.pass(100ms);
    EXPECT_TRUE(has_ticket());
    EXPECT_EQ(stage.finish(host), Ending::ran);
  }
}

TEST_F(RoundTrips, MinIntervalTakesFiveAndASkipThree) {
  Plan plan = stage.run();
  plan.schedule.min_interval = 1min;
  of_run(plan);
  let_lie();
  EXPECT_EQ(of_run(plan), 5);
  EXPECT_EQ(of_run(plan, Ending::skipped), 3);
}

TEST_F(RoundTrips, EveryTakesFiveAndASkipThree) {
  of_run(stage.every(1min));
  let_lie();
  EXPECT_EQ(of_run(stage.every(1min)), 5);
  EXPECT_EQ(of_run(stage.every(1min), Ending::skipped), 3);
}

TEST_F(RoundTrips, TheResultDoesNotWaitForTheConfirmationOfTheStart) {
  of_run(stage.every(1min));
  for (const Duration lifetime : {1ms, 40ms, 99ms, 101ms, 500ms}) {
    let_lie();
    const Host& host = stage.call(stage.every(1min), lifetime);
    stage.until([&] { return stage.started(host); });
    stage.pass(lifetime);
    EXPECT_EQ(stage.round_trips_until([&] { return host.ended(); }), 2);
  }
}

TEST_F(RoundTrips, ABackfillTakesNoMore) {
  Plan plan = stage.every(1min);
  set_backfill(plan.schedule, *plan.schedule.period);
  let_lie();
  of_run(stage.every(1min));
  let_lie();
  EXPECT_EQ(of_run(plan), 5);
  EXPECT_EQ(of_run(plan, Ending::skipped), 3);
}

TEST_F(RoundTrips, OnceTakesFiveAndASkipThree) {
  Plan plan = stage.run();
  plan.schedule.once = "first";
  of_run(plan);
  let_lie();
  plan.schedule.once = "second";
  EXPECT_EQ(of_run(plan), 5);
  let_lie();
  EXPECT_EQ(of_run(plan, Ending::skipped), 3);
}

TEST_F(RoundTrips, AHandOffUnderOnceTakesThree) {
  Plan plan = stage.run();
  plan.schedule.once = "key";
  EXPECT_EQ(of_hand_off(plan), 3);
}

TEST_F(RoundTrips, AHandOffUnderRetryFailedTakesThree) {
  Plan plan = stage.run();
  plan.schedule.min_interval = 1h;
  plan.schedule.retry_failed = true;
  EXPECT_EQ(of_hand_off(plan), 3);
}

TEST_F(RoundTrips, APlainHandOffTakesOne) { EXPECT_EQ(of_hand_off(stage.run()), 1); }

TEST_F(RoundTrips, AcquireTakesThreeStatusAndCheckFourAndReleaseFive) {
  of_acquire(stage.acquire());
  of_release();
  EXPECT_EQ(of_acquire(stage.acquire()), 3);
  EXPECT_EQ(of_status(), 4);
  EXPECT_EQ(of_check(), 4);
  EXPECT_EQ(of_release(), 5);
}

TEST_F(RoundTrips, SlotsCostStatusAndReleaseNoMore) {
  Plan plan = stage.acquire();
  plan.slots = {"x", "y"};
  plan.kind = counted_kind(plan.slots);
  of_acquire(plan);
  EXPECT_EQ(of_status(), 4);
  EXPECT_EQ(of_check(), 4);
  EXPECT_EQ(of_release(), 5);
}

TEST_F(RoundTrips, ADurableAcquireAndItsReleaseTakeAtMostFive) {
  Plan plan = stage.acquire();
  plan.persist = 1h;
  of_acquire(plan);
  of_release();
  let_lie();
  EXPECT_EQ(of_acquire(plan), 4);
  EXPECT_EQ(of_release(), 5);

  plan.owner = "web1";
  let_lie();
  EXPECT_EQ(of_acquire(plan), 4);
  EXPECT_EQ(of_admin([](Operator& admin) { admin.check("web1"); }), 4);
  EXPECT_EQ(of_admin([](Operator& admin) { admin.release("web1"); }), 5);
}

TEST_F(RoundTrips, AStepTakesSeven) {
  Plan plan = stage.acquire();
  plan.persist = 1h;
  plan.owner = "web1";
  of_acquire(plan);
  Plan step = stage.run();
  step.owner = plan.owner;
  EXPECT_EQ(of_run(step), 7);
}

// As in a rolling reboot.
TEST_F(RoundTrips, SoDoThoseOfASlot) {
  Plan plan = stage.acquire();
  plan.persist = 1h;
  plan.owner = "web1";
  plan.slots = {"x", "y"};
  plan.kind = counted_kind(plan.slots);
  of_acquire(plan);
  of_release();
  let_lie();
  EXPECT_EQ(of_acquire(plan), 5);
  EXPECT_EQ(of_admin([](Operator& admin) { admin.release("web1"); }), 5);
}

}  // namespace
}  // namespace zklock::sim
