// Races that are too narrow for chance to find in the schedules of a test run.
#include <gtest/gtest.h>

#include "stage.h"

namespace zklock::sim {
namespace {

using namespace core;
using namespace std::chrono_literals;

// The referee objects to a name that is printed although nothing of it was dropped.
TEST(LostRequests, TidyingDoesNotTakeANewTermForASignThatItsWriteHasArrived) {
  for (Duration moment = 250ms; moment < 12s; moment += 500ms) {
    Stage stage(1ms);
    stage.finish(stage.call(stage.candidate(0)));
    Operator& admin = stage.admin().slow_down(700ms);
    admin.tidy({});
    stage.pass(moment);
    for (std::size_t server = 0; server < 3; ++server) stage.ensemble().restart(server, 1ms);
    stage.hold(stage.candidate(0));
    stage.until([&] { return admin.ending().has_value(); });
    EXPECT_EQ(admin.ending(), Ending::done);
    EXPECT_TRUE(stage.ensemble().truth().all().contains("/z/state/terms/a"));
  }
}

}  // namespace
}  // namespace zklock::sim
