#include "core/session/heartbeat.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "base/result.h"

namespace zklock::core {

using namespace std::chrono_literals;

constexpr Duration timeout = 30s;

struct JustConnected {
  JustConnected() {
    session.advance();
    session.handle(Connected{timeout});
    heartbeat.reconnected();
  }

  Step step;
  Session session{step, {{"server"}, timeout}};
  Heartbeat heartbeat{step, session};
};

// The second guarantee spends all of the lease beyond fresh_until on an outage, slow answers and a reconnect.
// Other requests and stray wake-ups come at random.
void expect_fresh_but_for_delays(Duration longest_delay) {
  constexpr Duration round_trip = 2ms;
  std::mt19937 chance(1);
  JustConnected caller;

  std::vector<RequestId> unanswered;
  std::map<Time, Duration> delays;
  for (Time now; now < Time(2000 * timeout);) {
    caller.step.open(now);
    Time limit = caller.session.span().fresh_until(0s);
    delays.erase(delays.begin(), delays.lower_bound(caller.session.span().base));
    for (const auto& [since, delay] : delays) limit += delay;
    ASSERT_LE(now, limit);
    for (const RequestId id : std::exchange(unanswered, {})) caller.session.handle(Reply{id});
    if (chance() % 8 == 0) caller.session.send(Get{"/other"});
    caller.heartbeat.advance({"/ticket"});
    const Work work = caller.step.close();
    for (const Action& action : work.actions) {
      const auto* link = std::get_if<LinkAction>(&action);
      if (link != nullptr && is<Send>(*link)) unanswered.push_back(std::get<Send>(*link).id);
    }
    const Time stray_wake = now + Duration(chance() % (timeout / 4).count());
    if (!unanswered.empty()) delays[now] = Duration(chance() % (longest_delay.count() + 1));
    now = unanswered.empty() ? std::min(work.wake, stray_wake) : now + round_trip + delays[now];
  }
}

TEST(Heartbeat, KeepsTheLeaseFreshWhateverElseIsSentAndWheneverItIsWoken) { expect_fresh_but_for_delays(0s); }

TEST(Heartbeat, SlowAnswersAgeTheLeaseByNoMoreThanTheyTake) {
  for (const int part : {500, 100, 20, 7}) expect_fresh_but_for_delays(timeout / part);
}

TEST(Heartbeat, ADeniedReadOfTheRootDoesNotDelayTheLease) {
  JustConnected caller;
  const auto exchange = [&](const std::vector<std::string>& tickets) {
    caller.heartbeat.advance(tickets);
    for (const Action& action : caller.step.close().actions) {
      const auto* send = std::get_if<Send>(std::get_if<LinkAction>(&action));
      if (send != nullptr)
        caller.session.handle(Reply{send->id, is<Exists>(send->request) ? Code::denied : Code::ok});
    }
  };
  for (Time now; now < Time(3 * timeout); now += 100ms) {
    caller.step.open(now);
    exchange({});
  }
  ASSERT_LT(caller.session.span().fresh_until(0s), caller.step.now());
  exchange({"/ticket"});
  exchange({"/ticket"});
  EXPECT_GE(caller.session.span().fresh_until(0s), caller.step.now());
}

}  // namespace zklock::core
