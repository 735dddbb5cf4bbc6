#include "core/heartbeat.h"

#include <gtest/gtest.h>

#include <random>

#include "core/result.h"

namespace zklock::core {

using namespace std::chrono_literals;

// The second guarantee spends all of the lease beyond fresh_until on an outage and a reconnect.
TEST(Heartbeat, KeepsTheLeaseFreshWhateverElseIsSentAndWheneverItIsWoken) {
  constexpr Duration timeout = 30s;
  constexpr Duration round_trip = 2ms;
  std::mt19937 chance(1);
  Agenda agenda;
  Session session(agenda, {{"server"}, timeout});
  Heartbeat heartbeat(agenda, session);
  session.advance();
  session.handle(Connected{timeout});
  heartbeat.reconnected();

  std::vector<RequestId> unanswered;
  for (Time now; now < Time(2000 * timeout);) {
    agenda.open(now);
    ASSERT_LE(now, session.span().fresh_until());
    for (const RequestId id : std::exchange(unanswered, {})) session.handle(Reply{id});
    if (chance() % 8 == 0) session.send(Get{"/other"});
    heartbeat.advance({"/ticket"});
    const Step step = agenda.close();
    for (const Action& action : step.actions) {
      const auto* link = std::get_if<LinkAction>(&action);
      if (link != nullptr && is<Send>(*link)) unanswered.push_back(std::get<Send>(*link).id);
    }
    const Time stray_wake = now + Duration(chance() % (timeout / 4).count());
    now = unanswered.empty() ? std::min(step.wake, stray_wake) : now + round_trip;
  }
}

}  // namespace zklock::core
