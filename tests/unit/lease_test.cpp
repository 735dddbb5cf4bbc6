#include "core/session/lease.h"

#include <gtest/gtest.h>

namespace zklock::core {

using namespace std::chrono_literals;

class LeaseRule : public testing::Test {
 protected:
  LeaseRule() { lease.created(Time(0s), 8s); }

  // Sent at that time, and answered 10 ms later.
  void exchange(Lease::Proof proof, Duration sent) {
    lease.answered(proof, lease.stamp(Time(sent)), Time(sent + 10ms));
  }
  Duration base() const { return lease.span().base.time_since_epoch(); }

  Lease lease{{Time(), 30s}};
};

TEST_F(LeaseRule, ANewSessionLastsFromItsHandshakeForTheTimeoutGranted) {
  EXPECT_EQ(lease.span().stop_at(), Time(6400ms));
  EXPECT_EQ(lease.span().deadline(), Time(7600ms));
}

TEST_F(LeaseRule, ReadsAndSyncsProveNothing) {
  for (Duration sent = 1s; sent < 7s; sent += 1s) {
    exchange(Lease::Proof::read, sent);
    exchange(Lease::Proof::sync, sent + 20ms);
  }
  EXPECT_EQ(base(), 0s);
}

TEST_F(LeaseRule, ThreeAnswersRenewItFromTheFirstRequest) {
  exchange(Lease::Proof::read, 1s);
  exchange(Lease::Proof::sync, 3011ms);
  EXPECT_EQ(base(), 0s);
  exchange(Lease::Proof::write, 3030ms);
  EXPECT_EQ(base(), 1s);
}

TEST_F(LeaseRule, TheSecondMustLeaveTimeForAPing) {
  exchange(Lease::Proof::read, 1s);
  exchange(Lease::Proof::sync, 3010ms);
  exchange(Lease::Proof::write, 3030ms);
  EXPECT_EQ(base(), 0s);
}

TEST_F(LeaseRule, TheThirdMustBeSentAfterTheSecondIsAnswered) {
  exchange(Lease::Proof::read, 1s);
  const Lease::Stamp pipelined = lease.stamp(Time(4s));
  exchange(Lease::Proof::sync, 4s);
  lease.answered(Lease::Proof::write, pipelined, Time(4020ms));
  EXPECT_EQ(base(), 0s);
}

TEST_F(LeaseRule, AReconnectCountsOnlyAfterAWriteAndKeepsTheSmallestTimeout) {
  lease.resumed(Time(2s), 6s);
  lease.resumed(Time(3s), 20s);
  EXPECT_EQ(base(), 0s);
  exchange(Lease::Proof::write, 3100ms);
  EXPECT_EQ(base(), 3s);
  EXPECT_EQ(lease.span().timeout, 6s);
}

}  // namespace zklock::core
