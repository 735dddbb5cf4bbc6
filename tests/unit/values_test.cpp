#include "base/values.h"

#include <gtest/gtest.h>

#include "base/text.h"
#include "core/schema/acl.h"
#include "core/schema/layout.h"
#include "core/session/servers.h"
#include "os/process/terminal.h"

namespace zklock::core {

using namespace std::chrono_literals;

TEST(Durations, AreReadAsPeopleTypeThem) {
  const std::vector<std::pair<const char*, Duration>> cases{{"250ms", 250ms},
                                                            {"1.5s", 1500ms},
                                                            {"10m", 10min},
                                                            {"2h", 2h},
                                                            {"1d", 24h},
                                                            {"1h30m", 90min},
                                                            {".5", 500ms},
                                                            {"0", 0s},
                                                            {" 1H 30M\r", 90min},
                                                            {"5 s", 5s},
                                                            {"2w", 336h},
                                                            {"90min", 90min},
                                                            {"1 hour", 1h},
                                                            {"2 Days 3 hrs", 51h},
                                                            {"1 week 5 secs", 168h + 5s},
                                                            {"20 msec", 20ms},
                                                            {"20MS", 20ms},
                                                            {"1Min", 1min}};
  for (const auto& [text, length] : cases) EXPECT_EQ(*parse_duration(text), length) << text;
}

TEST(Durations, ThatAreAmbiguousOrEndlessAreRefused) {
  for (const auto* text :
       {"",    ".",     "s",       "1h30", "1s1m",  "1s1s",  "-1",   "1,5", "1e3",  "inf",
        "nan", "3651d", "1 month", "1M",   "1.5 M", "1M30s", "1d1w", "1hs", "1mss", "hour"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
}

TEST(Durations, ArePrintedWithTwoUnitsAtMost) {
  EXPECT_EQ(format_duration(250ms), "250ms");
  EXPECT_EQ(format_duration(1590ms), "1.5s");
  EXPECT_EQ(format_duration(200s), "3m20s");
  EXPECT_EQ(format_duration(52h + 5min), "2d4h");
  EXPECT_EQ(format_duration(240h), "10d");
  EXPECT_EQ(format_duration(-5s), "0s");
}

TEST(Times, ArePrintedAsRfc3339) {
  EXPECT_EQ(format_time(ServerTime(1709210096007ms)), "2024-02-29T12:34:56.007Z");
}

TEST(ServerLists, TakeOptionalPortsBracketsSpacesAndAChroot) {
  const Ensemble ensemble = *parse_servers(" ZK1 , zk2:2182,[::1]:2183,zk1:2181/apps/ ");
  EXPECT_EQ(ensemble.servers, (std::vector<Server>{{"zk1", 2181}, {"zk2", 2182}, {"::1", 2183}}));
  EXPECT_EQ(ensemble.chroot, "/apps");
}

TEST(Names, AreAlwaysOneNode) {
  const Layout layout{"/chroot", "/zklock"};
  EXPECT_EQ(layout.lock("a/b%"), "/chroot/zklock/locks/a%2Fb%25");
  EXPECT_EQ(layout.lock(".."), "/chroot/zklock/locks/%2E%2E");
  EXPECT_EQ(layout.lock("é😀\n"), "/chroot/zklock/locks/é%F0%9F%98%80%0A");
  EXPECT_EQ(layout.lock("/app/lock"), "/chroot/app/lock");
  EXPECT_EQ(layout.run_record("/app/lock"), "/chroot/zklock/state/runs/%2Fapp%2Flock");
}

TEST(Acls, AreSpelledAsInZkCli) {
  const Acl acl = *parse_acl("World:Anyone:R, ip:::1:cdrwa");
  ASSERT_EQ(acl.size(), 2U);
  EXPECT_EQ(acl[0].scheme + acl[0].id, "worldanyone");
  EXPECT_EQ(acl[0].permissions, 1);
  EXPECT_EQ(acl[1].id, "::1");
  EXPECT_EQ(acl[1].permissions, 31);
}

TEST(Acls, MayNameACertificateWithCommas) {
  const Acl acl = *parse_acl(R"(x509:CN = web 1, O=Acme\, Inc,C=SE:cdrwa, x509:CN=b:r,world:anyone:r)");
  ASSERT_EQ(acl.size(), 3U);
  EXPECT_EQ(acl[0].id, R"(CN=web 1,O=Acme\, Inc,C=SE)");
  EXPECT_EQ(acl[1].id, "CN=b");
  EXPECT_FALSE(parse_acl("x509:CN=a,O=b,world:anyone:cdrwa"));
  EXPECT_FALSE(parse_acl("sasl:alice,auth::cdrwa"));
  EXPECT_FALSE(parse_acl("auth::cdrwa,"));
}

TEST(Acls, MayHaveAnyHashButNoPassword) {
  for (const std::string& hash :
       {std::string(27, 'A') + '=', std::string(64, 'A'), std::string(86, 'A') + "=="}) {
    EXPECT_EQ(parse_acl("digest:a,b:" + hash + ":cdrwa,auth::r")->front().id, "a,b:" + hash);
  }
  EXPECT_FALSE(parse_acl("digest:alice:correct-horse-battery-staple:cdrwa"));
}

TEST(Acls, LetOthersCreateOnlyAboveTheRoot) {
  const AccessRules rules(*parse_acl("auth::cdrwa"), "/apps/teams/a");
  for (const auto* path : {"/apps", "/apps/teams"})
    EXPECT_EQ(rules.for_node(path).back().permissions, 0b101) << path;
  for (const auto* path : {"/app", "/apps/teams/a", "/apps/teams/a/locks"})
    EXPECT_EQ(rules.for_node(path).size(), 1U) << path;
}

TEST(Text, ThatCouldDisturbATerminalIsEscaped) {
  EXPECT_EQ(printable("é\033[2J\xc0\xaf\xed\xa0\x80"), "é\\x1b[2J\\xc0\\xaf\\xed\\xa0\\x80");
}

TEST(Text, IsAsWideAsATerminalShowsIt) {
  EXPECT_EQ(os::width("e\u0301"), 1U);  // a combining accent
  EXPECT_EQ(os::width("\ufb01"), 1U);   // a ligature, beyond the East Asian characters
  EXPECT_EQ(os::width("\u2705"), 2U);   // an emoji, before them
  EXPECT_EQ(os::fit("a\u9501b", 2), "a");
}

}  // namespace zklock::core
