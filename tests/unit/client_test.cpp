#include "core/session/client.h"

#include <gtest/gtest.h>

#include "base/result.h"
#include "core/queue/join.h"
#include "core/runs/recent_runs.h"
#include "core/runs/run_record.h"

namespace zklock::core {
namespace {

using namespace std::chrono_literals;

class Retrying : public testing::Test {
 protected:
  Retrying() { connect(); }

  void connect() {
    session.advance();
    session.handle(Connected{30s});
    zk.reconnected();
  }

  void reconnect() {
    session.handle(Disconnected{});
    connect();
  }

  // Those since the last call.
  std::vector<Send> sent() {
    std::vector<Send> requests;
    for (const Action& action : step.close().actions) {
      if (const auto* send = std::get_if<Send>(std::get_if<LinkAction>(&action))) requests.push_back(*send);
    }
    return requests;
  }

  Task<> keep(Client::Answer answer) {
    replies.push_back(co_await answer);
    co_return Done{};
  }

  Task<> create(Create request) {
    const Client::Directory directory{"/a/b", NodeKind::container};
    replies.push_back(co_await zk.create(request, directory, "try"));
    co_return Done{};
  }

  Step step;
  Session session{step, {{"server"}, 30s}};
  Client zk{session};
  std::vector<Reply> replies;
};

}  // namespace

TEST_F(Retrying, UnansweredRequestsAreSentAgainInOrderAndMarked) {
  const Task<> first = keep(zk.get("/1"));
  const Task<> second = keep(zk.get("/2"));
  const Task<> third = keep(zk.get("/3"));
  session.handle(Reply{sent().at(0).id});
  reconnect();
  const auto again = sent();
  ASSERT_EQ(again.size(), 2U);
  EXPECT_EQ(std::get<Get>(again[0].request).path + std::get<Get>(again[1].request).path, "/2/3");
  session.handle(Reply{again[0].id});
  ASSERT_EQ(replies.size(), 2U);
  EXPECT_FALSE(replies[0].repeated);
  EXPECT_TRUE(replies[1].repeated);
  EXPECT_FALSE(third.done());
}

TEST_F(Retrying, TheWriteOfACancelledTaskIsNotRepeated) {
  std::ignore = keep(zk.remove("/1"));
  ASSERT_EQ(sent().size(), 1U);
  reconnect();
  EXPECT_TRUE(sent().empty());
}

TEST_F(Retrying, ATicketIsNeverCreatedTwice) {
  const Task<> task = create({"/a/b/t", "", NodeKind::ticket});
  ASSERT_EQ(sent().size(), 1U);
  reconnect();
  EXPECT_TRUE(sent().empty());
  EXPECT_EQ(replies.at(0).code, Code::unanswered);
}

// Its node may have been made anew meanwhile, with the same version.
TEST_F(Retrying, ATransactionIsNeverRepeated) {
  const Task<> task = keep(zk.commit({{Delete{"/1", 0}}}));
  ASSERT_EQ(sent().size(), 1U);
  reconnect();
  EXPECT_TRUE(sent().empty());
  EXPECT_EQ(replies.at(0).code, Code::unanswered);
}

TEST_F(Retrying, ATicketThatIsFoundAgainHasWhatWasWrittenToItMeanwhile) {
  const Plan plan;
  const TicketInfo info;
  const auto join = [&]() -> Task<bool> {
    const Entry entry = co_await join_queue(zk, plan, "a", "1", info);
    replies.push_back({.text = entry.info.stop.value().by});
    co_return true;
  };
  const Task<bool> task = join();
  const std::string node =
      std::string(last_component(std::get<Create>(sent().at(0).request).path)) + "0000000007";
  reconnect();
  for (const Send& send : sent()) session.handle(Reply{.id = send.id, .children = {node}});
  session.handle(Reply{.id = sent().at(0).id, .text = write_ticket({.stop = StopRequest{.by = "operator"}})});
  EXPECT_EQ(replies.at(0).text, "operator");
}

TEST_F(Retrying, MissingParentsGoInOneRoundTripWithTheirChildAndARefusalEndsEveryTaskAbove) {
  const Task<> task = create({"/a/b/c"});
  for (const std::size_t count : {1, 2, 3}) {
    const auto requests = sent();
    ASSERT_EQ(requests.size(), count);
    for (const Send& send : requests) {
      session.handle(
          Reply{send.id, std::get<Create>(send.request).path == "/a" ? Code::denied : Code::no_node});
    }
  }
  ASSERT_TRUE(task.done());
  EXPECT_EQ(task.outcome().value().ending, Ending::denied);
  EXPECT_TRUE(replies.empty());
}

TEST_F(Retrying, AnExceptionEndsTheCallAsASystemError) {
  const auto outer = [](const auto& inner) -> Task<> { co_return co_await inner(); };
  const auto inner = []() -> Task<> { co_return std::optional<Done>().value(); };
  const Task<> task = outer(inner);
  ASSERT_TRUE(task.done());
  EXPECT_EQ(task.outcome().value().exit.code, 71);
}

TEST_F(Retrying, AWatchLastsUntilItFiresOrItsConnectionEnds) {
  const Task<> fired = keep(zk.watch("/fired"));
  const Task<> lost = keep(zk.watch("/lost"));
  const Task<> never_set = keep(zk.get("/missing", true));
  for (const Send& send : sent()) session.handle(Reply{send.id, Code::no_node});
  zk.changed({"/fired"});
  EXPECT_FALSE(zk.watching("/fired") || zk.watching("/missing"));
  EXPECT_TRUE(zk.watching("/lost"));
  reconnect();
  EXPECT_FALSE(zk.watching("/lost"));
}

TEST_F(Retrying, ARecordThatHasChangedWhileItWasReadDoesNotTellHowTheLastRunEnded) {
  const Plan plan{.layout = {"", "/z"}, .names = {"a"}, .schedule = {.once = "k", .attempts = 1}};
  RunRecord record;
  add_start(record, {.call = "other", .key = "k"});
  Sightings seen;
  RunRecorder recorder({step, session, zk, plan, seen}, "own");
  for (const bool changes : {true, false}) {
    const Task<> reading = recorder.refresh();
    const auto requests = sent();
    session.handle(Reply{requests.at(0).id});
    session.handle(Reply{.id = requests.at(1).id, .text = write_runs(record)});
    if (changes) zk.changed({plan.layout.run_record("a")});
    session.handle(Reply{requests.at(2).id});
    ASSERT_TRUE(reading.done());
    EXPECT_EQ(recorder.leave_if_needless({}, true).outcome().has_value(), !changes);
  }
}

}  // namespace zklock::core
