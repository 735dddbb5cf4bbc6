// What a slow link, or a slow ensemble, may and may not cost.
#include <gtest/gtest.h>

#include "scenario.h"
#include "stage.h"

namespace zklock::sim {
namespace {

using namespace core;
using namespace std::chrono_literals;

constexpr Duration session = 30s;

Timing with_tick(Duration tick) {
  Timing timing = usual_timing();
  timing.tick = tick;
  timing.sync_limit = 5 * tick;
  return timing;
}

void expect_calls_to_work(const Timing& timing, std::size_t servers) {
  Stage stage(1ms, timing);
  Plan plan = stage.run();
  plan.session.servers.resize(servers, "more");
  EXPECT_EQ(stage.finish(stage.call(plan)), Ending::ran);
  plan.wait = 0s;
  EXPECT_EQ(stage.finish(stage.call(plan, 2 * session)), Ending::ran);
  Operator& admin = stage.admin();
  admin.status("a", false);
  stage.until([&] { return admin.ending().has_value(); });
  EXPECT_EQ(admin.ending(), Ending::done);
}

TEST(SlowServers, FiveThatTakeTwoSecondsToConnect) {
  Timing timing = usual_timing();
  timing.connect_time = 2s;
  expect_calls_to_work(timing, 5);
}

TEST(SlowServers, ThreeWhoseWritesTakeThreeSeconds) {
  Timing timing = usual_timing();
  timing.write_time = 3s;
  expect_calls_to_work(timing, 3);
}

// A name's second address is tried only in the second round.
TEST(SlowServers, SilentAddressesLeaveTimeForTheOthers) {
  ServerChoice choice({"0", "1", "2", "3", "4"}, 0);
  Duration spent{};
  for (int dials = 1; dials <= 5; ++dials) {
    spent += choice.dial_time();
    EXPECT_LE(spent, dials <= 2 ? 1500ms : 7s);
    choice.dial_timed_out();
    choice.failed({Fault::network, "no answer"});
  }
}

TEST(SlowServers, SilenceStillEndsACallAtConnectTimeout) {
  Stage stage(100ms);
  Host& host = stage.call(stage.run());
  host.cut(1h);
  EXPECT_EQ(stage.finish(host), Ending::unreachable);
  EXPECT_LT(stage.world().now(), 11s);
}

TEST(SlowServers, SilenceEndsACallUnderEveryWithItsPeriodOrAfterAnHour) {
  for (const auto& [period, limit] : {std::pair(10min, 10min), {1440min, 60min}}) {
    Stage stage(100ms);
    Host& host = stage.call(stage.every(period));
    host.cut(2h);
    EXPECT_EQ(stage.finish(host), Ending::unreachable);
    // A host's clock runs up to 2% fast or slow. After its period, a call has --connect-timeout more.
    EXPECT_GT(stage.world().now(), Duration(limit) / 1.02);
    EXPECT_LT(stage.world().now(), (Duration(limit) + 10s) / 0.98);
  }
}

TEST(SlowServers, SilenceEndsAnAdminCommandAfterItsWaitUnlessConnectTimeoutIsSet) {
  for (const bool is_set : {false, true}) {
    const AdminPlan plan{
        .session = {{"0"}, session}, .connect_timeout = 10s, .connect_timeout_is_set = is_set, .wait = 5min};
    Admin admin(plan, [](AdminContext& context) { return check_leader(context, "a", "0"); });
    Time now;
    for (Work work = admin.step(now, {}); !work.done; work = admin.step(now, {})) now = work.wake;
    EXPECT_EQ(admin.outcome().ending, Ending::unreachable);
    EXPECT_EQ(now - Time(), is_set ? plan.connect_timeout : *plan.wait);
  }
}

TEST(SlowLink, SixtyFourFreeLocksAreTakenWithNonblock) {
  Stage stage(100ms);
  Plan plan = stage.run();
  plan.wait = 0s;
  for (int index = 1; index < 64; ++index) plan.names.push_back("a" + std::to_string(index));
  EXPECT_EQ(stage.finish(stage.call(plan)), Ending::ran);
}

using Trouble = std::function<void(Stage&, Host&)>;

constexpr int trials = 100;

// Each holder meets the fault at another moment. With `waits`, every other one has waited for its turn.
int survivors(Duration round_trip, const Trouble& fault, bool waits = true) {
  int count = 0;
  for (int seed = 0; seed < trials; ++seed) {
    Stage stage(round_trip, with_tick(seed % 4 < 2 ? 2s : session / 2), seed);
    Host& first = stage.call(stage.run(), waits && seed % 2 == 1 ? stage.world().up_to(2 * session) : 0s);
    first.slow_down(1ms);
    stage.until([&] { return stage.started(first); });
    Plan plan = stage.run();
    plan.connect_timeout.reset();
    Host& host = stage.call(plan, 5 * session);
    stage.until([&] { return stage.started(host) || host.ended(); });
    stage.pass(stage.world().up_to(2 * session));
    fault(stage, host);
    count += stage.finish(host) == Ending::ran ? 1 : 0;
  }
  return count;
}

TEST(SlowLink, AHolderLivesUpToARoundTripOfATenthOfTheTimeout) {
  const Trouble none = [](Stage& /*stage*/, Host& /*host*/) {};
  for (const int part : {25, 20, 15, 12, 11}) EXPECT_EQ(survivors(session / part, none), trials) << part;
  EXPECT_EQ(survivors(session / 10, none, false), trials);
}

// The node of the lock has to be made, which shifts the first heartbeats against the first answer.
TEST(SlowLink, SoDoesTheHolderOfANewLock) {
  Timing timing = usual_timing();
  timing.write_time = 5ms;
  for (Duration round_trip = session / 12; round_trip <= session / 10; round_trip += 25ms) {
    Stage stage(round_trip, timing);
    Plan plan = stage.run();
    plan.connect_timeout.reset();
    stage.finish(stage.call(plan));
    plan.names = {"b"};
    EXPECT_EQ(stage.finish(stage.call(plan, 3 * session)), Ending::ran) << round_trip.count();
  }
}

TEST(SlowLink, AHolderAtATwentiethOutlivesAReset) {
  EXPECT_EQ(survivors(session / 20, [](Stage& /*stage*/, Host& host) { host.reset_connection(); }), trials);
}

std::vector<Trouble> outages(Duration length) {
  return {[length](Stage& /*stage*/, Host& host) { host.cut(length); },
          [length](Stage& /*stage*/, Host& host) {
            host.reset_connection();
            host.cut(length);
          },
          [length](Stage& stage, Host& /*host*/) { stage.ensemble().elect(length); }};
}

TEST(Outages, WithinTheRuleCostNoLockAndLongerOnesDo) {
  for (const Duration round_trip : {1ms, 20ms, 100ms, 300ms, 500ms}) {
    const Duration limit = survivable_outage(session, round_trip);
    for (const Trouble& fault : outages(limit))
      EXPECT_EQ(survivors(round_trip, fault), trials) << round_trip.count();
    for (const Trouble& fault : outages(limit + session / 5))
      EXPECT_LT(survivors(round_trip, fault), trials) << round_trip.count();
  }
}

// That answer makes the link seem slow. As the others trickle in, no request is sent alone to tell otherwise.
TEST(Outages, OneThatHoldsUpTheFirstAnswerLeavesAHolderReadyForTheNext) {
  Timing timing = usual_timing();
  timing.timeout = 4s;
  timing.latency = 2ms;
  const Duration round_trip = 20ms;
  for (int seed = 0; seed < trials; ++seed) {
    Stage stage(round_trip, timing, seed);
    Plan plan = stage.run();
    plan.schedule.once = "first";
    stage.finish(stage.call(plan));
    plan.schedule.once = "second";
    Host& host = stage.call(plan, 10s);
    stage.pass(round_trip * 3 / 4);
    host.cut(600ms);
    stage.until([&] { return stage.started(host); });
    stage.pass(1900ms);
    stage.ensemble().elect(survivable_outage(timing.timeout, round_trip + 4 * timing.latency));
    EXPECT_EQ(stage.finish(host), Ending::ran) << seed;
  }
}

TEST(Outages, WithinTheRuleCostNoLockToATriggerThatFiredEarly) {
  Timing timing = usual_timing();
  timing.timeout = 4s;
  const Duration round_trip = 20ms;
  for (Duration early = 500ms; early < 2s; early += 250ms) {
    for (Duration pause = 0s; pause < 2s; pause += 100ms) {
      Stage stage(round_trip, timing);
      stage.pass(1h - early);
      Host& host = stage.hold(stage.every(1h), 10s);
      stage.pass(pause);
      stage.ensemble().elect(survivable_outage(timing.timeout, round_trip));
      EXPECT_EQ(stage.finish(host), Ending::ran) << early.count() << '+' << pause.count();
    }
  }
}

int durable_survivors(Duration timeout, Duration persist, Duration round_trip, const Trouble& fault) {
  int count = 0;
  for (int seed = 0; seed < trials; ++seed) {
    Timing timing = usual_timing();
    timing.timeout = timeout;
    Stage stage(round_trip, timing, seed);
    Plan plan = stage.run();
    plan.persist = persist;
    Host& host = stage.hold(plan, 3 * persist);
    stage.pass(stage.world().up_to(persist));
    fault(stage, host);
    count += stage.finish(host) == Ending::ran ? 1 : 0;
  }
  return count;
}

TEST(Outages, WithinTheRuleCostNoDurableHoldAndLongerOnesDo) {
  for (const auto& [timeout, persist] : {std::pair{6s, 6s}, {30s, 120s}}) {
    for (const Duration round_trip : {1ms, 100ms, 300ms, 500ms}) {
      const Duration limit = survivable_outage_of_hold(persist, round_trip);
      for (const Trouble& fault : outages(limit))
        EXPECT_EQ(durable_survivors(timeout, persist, round_trip, fault), trials) << round_trip.count();
      for (const Trouble& fault : outages(limit + Duration(persist) / 4 + 6 * round_trip))
        EXPECT_LT(durable_survivors(timeout, persist, round_trip, fault), trials) << round_trip.count();
    }
  }
}

// Up to the request's arrival, as the command then takes a random time to end.
TEST(SlowLink, EvictIsNotSlowedByRenewals) {
  const auto time_to_ask = [](Duration persist) {
    Timing timing = usual_timing();
    timing.timeout = 6s;
    Stage stage(1ms, timing);
    Plan plan = stage.run();
    plan.persist = persist;
    const Host& host = stage.hold(plan);
    stage.admin().slow_down(400ms).evict(std::nullopt, false);
    const Moment called = stage.world().now();
    stage.until([&] {
      return std::ranges::any_of(stage.ensemble().truth().all(), [](const auto& each) {
        return read_ticket(each.second.data).stop.has_value();
      });
    });
    const Duration taken = stage.world().now() - called;
    EXPECT_EQ(stage.finish(host), Ending::evicted);
    return taken;
  };
  const Duration against_renewals = time_to_ask(10s);
  EXPECT_LT(against_renewals, 10 * 400ms);
  EXPECT_LT(against_renewals, time_to_ask(1h) + 400ms);
}

TEST(SlowLink, AReleaseThatIsOvertakenByAnotherAndANewHoldTellsOfNoLoss) {
  Stage stage(1ms);
  Plan plan = stage.acquire();
  plan.persist = 1h;
  plan.owner = "web1";
  // Such a ticket may have moved, so the queue is read again when it has gone.
  plan.priority = 1;
  stage.finish(stage.hold(plan));
  Operator& slow = stage.admin().slow_down(200ms);
  slow.release("web1");
  stage.pass(350ms);
  stage.admin().release("web1");
  stage.pass(50ms);
  stage.hold(plan);
  stage.until([&] { return slow.ending().has_value(); });
  EXPECT_EQ(slow.ending(), Ending::done);
}

TEST(SlowLink, AReleaseFindsAnOwnersWaiterThatGivesWayToALaterArrival) {
  Stage stage(1ms);
  Plan plan = stage.acquire();
  plan.persist = 1h;
  stage.finish(stage.hold(plan));
  plan.owner = "web1";
  const Host& waiter = stage.call(plan);
  stage.pass(1s);
  stage.admin().slow_down(200ms).release("web1");
  stage.pass(320ms);
  Plan hotfix = stage.run();
  hotfix.priority = 1;
  stage.call(hotfix);
  EXPECT_EQ(stage.finish(waiter), Ending::evicted);
}

// As -w runs out, a call lists the queue once more.
TEST(SlowLink, AnAcquirePrintsItsTokenAsSoonAsItsMarkIsAnswered) {
  const Duration round_trip = 30ms;
  for (Duration wait = 0s; wait < 12 * round_trip; wait += round_trip / 3) {
    Stage stage(round_trip);
    Plan plan = stage.acquire();
    plan.persist = 1min;
    plan.wait = wait;
    Moment marked{};
    stage.on_change = [&](const Change& change) {
      if (change.path.starts_with("/z/state/receipts/a/")) marked = stage.world().now();
    };
    stage.hold(plan);
    // Half of one is for the answer.
    EXPECT_LT(stage.world().now() - marked, round_trip * 6 / 10) << wait.count();
  }
}

TEST(Wipe, WaitersAndCandidatesAreBackWithinTwoTimeouts) {
  for (const bool elects : {false, true}) {
    Stage stage(20ms);
    Plan first = stage.run();
    first.continue_on_loss = true;
    stage.hold(first);
    const Host& next = stage.call(elects ? stage.candidate(0) : stage.run());
    stage.pass(session);
    stage.ensemble().wipe();
    stage.pass(2 * session);
    EXPECT_TRUE(stage.started(next));
  }
}

}  // namespace
}  // namespace zklock::sim
