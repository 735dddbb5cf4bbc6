// A denial ends a call or an admin command after one more round trip, which is for its message alone.
#include <gtest/gtest.h>

#include "stage.h"

namespace zklock::sim {
namespace {

using namespace core;
using namespace std::chrono_literals;

class Denials : public testing::Test {
 protected:
  Denials() {
    stage.finish(stage.call(stage.run()));
    stage.ensemble().deny_below("/z/locks");
  }

  Stage stage{100ms};
};

TEST_F(Denials, ACallSpendsOneRoundTripOnWhoIsAdmitted) {
  const Host& host = stage.call(stage.run());
  EXPECT_EQ(stage.round_trips_until([&] { return host.ended(); }), 4);
  EXPECT_EQ(host.outcome()->ending, Ending::denied);
  EXPECT_TRUE(host.outcome()->message.ends_with("; '/z/locks/a' admits others")) << host.outcome()->message;
}

TEST_F(Denials, SoDoesAnAdminCommand) {
  Operator& admin = stage.admin();
  admin.evict(std::nullopt, false);
  EXPECT_EQ(stage.round_trips_until([&] { return admin.ending().has_value(); }), 4);
  EXPECT_EQ(admin.ending(), Ending::denied);
}

TEST_F(Denials, AnOutageAtThatMomentChangesNeitherEnding) {
  const Host& host = stage.call(stage.run());
  Operator& admin = stage.admin();
  admin.evict(std::nullopt, false);
  stage.pass(230ms);
  for (std::size_t server = 0; server < 3; ++server) stage.ensemble().restart(server, 1h);
  // The call goes on to try to close its session, for a third of the timeout.
  EXPECT_LE(stage.round_trips_until([&] { return admin.ending().has_value(); }), 10);
  EXPECT_LE(stage.round_trips_until([&] { return host.ended(); }), 100);
  EXPECT_EQ(admin.ending(), Ending::denied);
  EXPECT_EQ(host.outcome()->ending, Ending::denied);
  EXPECT_EQ(host.outcome()->message.find("admits"), std::string::npos);
}

}  // namespace
}  // namespace zklock::sim
