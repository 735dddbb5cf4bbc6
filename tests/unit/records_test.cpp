// The files in tests/fixtures are what releases have stored. They are never edited, and must always read so.
#include "core/schema/records.h"

#include <gtest/gtest.h>

#include "core/queue/queue.h"
#include "core/schema/runs.h"
#include "core/schema/terms.h"
#include "fixture.h"

namespace zklock::core {

using namespace std::chrono_literals;

TEST(FormatOne, TicketNames) {
  const Queue queue = make_queue(split(fixture("v1/ticket-names.txt"), '\n'));
  const std::vector<Kind> kinds{{}, {Mode::shared}, counted_kind({"usb2", "usb1"}), {}, {Mode::shared}, {},
                                {}};
  const std::vector<Style> styles{Style::curator,    Style::curator,       Style::curator, Style::curator,
                                  Style::curator_rw, Style::curator_latch, Style::kazoo};
  ASSERT_EQ(queue.size(), kinds.size());
  for (std::size_t i = 0; i < queue.size(); ++i) {
    EXPECT_EQ(queue[i].id, "0123456789abcdef0");
    EXPECT_EQ(queue[i].kind, kinds[i]);
    EXPECT_EQ(queue[i].supersedes, i == 3);
    // Any two releases exclude each other by these names.
    EXPECT_EQ(ticket_prefix({.id = queue[i].id, .kind = kinds[i], .supersedes = i == 3, .style = styles[i]}) +
                  "000000000" + std::to_string(i),
              queue[i].node);
  }
}

TEST(FormatOne, Tickets) {
  const TicketInfo holder = read_ticket(fixture("v1/ticket.json"));
  EXPECT_EQ(holder.host, "web1.example.org");
  EXPECT_EQ(holder.pid, 812);
  EXPECT_EQ(write_ticket(holder), fixture("v1/ticket.json"));
  const TicketInfo stopping = read_ticket(fixture("v1/ticket-stopping.json"));
  EXPECT_EQ(stopping.first_token, 4294967301);
  EXPECT_EQ(stopping.stop.value().kind, StopKind::release);
  EXPECT_EQ(write_ticket(stopping), fixture("v1/ticket-stopping.json"));
}

TEST(FormatOne, ACallersVersion) {
  EXPECT_EQ(read_ticket(fixture("v1/ticket.json")).zklock_version, std::nullopt);
  const TicketInfo info = read_ticket(fixture("v1/ticket-versioned.json"));
  EXPECT_EQ(info.zklock_version, "0.3.0");
  EXPECT_EQ(write_ticket(info), fixture("v1/ticket-versioned.json"));
}

TEST(FormatOne, DurableTickets) {
  const TicketInfo info = read_ticket(fixture("v1/ticket-durable.json"));
  const Durability& durable = info.durable.value();
  EXPECT_EQ(durable.state, HoldState::acquired);
  EXPECT_EQ(durable.persist, 30min);
  EXPECT_EQ(durable.owner, "ci/7");
  EXPECT_EQ(write_ticket(info), fixture("v1/ticket-durable.json"));
  const Ticket ticket = parse_ticket(fixture("v1/ticket-name-durable.txt")).value();
  EXPECT_TRUE(ticket.pinned);
  EXPECT_EQ(ticket.slot, 1);
  EXPECT_EQ(ticket_prefix({.id = ticket.id,
                           .kind = ticket.kind,
                           .style = Style::curator,
                           .slot = 1,
                           .pinned = true,
                           .owner = digest_of("ci/7")}) +
                "0000000007",
            ticket.node);
}

TEST(FormatOne, Ranks) {
  const Ticket ticket = parse_ticket(fixture("v1/ticket-name-ranked.txt")).value();
  EXPECT_TRUE(ticket.stands);
  EXPECT_EQ(ticket.priority, -5);
  EXPECT_EQ(ticket.first_token, 4294967301);
  EXPECT_EQ(ticket_prefix(ticket) + "0000000009", ticket.node);
}

TEST(FormatOne, AWaiterForTheWholePoolThatHasGivenWay) {
  const Ticket ticket = parse_ticket(fixture("v1/ticket-name-overtaken.txt")).value();
  EXPECT_EQ(ticket.kind, (Kind{Mode::exclusive, 2, counted_kind({"usb1", "usb2"}).slots}));
  EXPECT_FALSE(ticket.stands);
  EXPECT_EQ(ticket.priority, 10);
  EXPECT_EQ(ticket.first_token, 4294967301);
  EXPECT_EQ(ticket_prefix(ticket) + "0000000012", ticket.node);
}

TEST(FormatOne, Steps) {
  const TicketInfo info = read_ticket(fixture("v1/ticket-step.json"));
  EXPECT_EQ(info.durable.value().state, HoldState::step);
  EXPECT_EQ(info.durable.value().persist, 5min);
  EXPECT_EQ(write_ticket(info), fixture("v1/ticket-step.json"));
}

TEST(FormatOne, AFlagWithASpaceIsNoRank) {
  const Ticket ticket = parse_ticket("_c_zkl.0123456789abcdef1.x.r 5.f7 -lock-0000000009").value();
  EXPECT_EQ(ticket.id, "0123456789abcdef1");
  EXPECT_FALSE(ticket.stands);
  EXPECT_EQ(ticket.first_token, std::nullopt);
}

TEST(Records, ADurableTicketThatIsNotUnderstoodNeverExpires) {
  const std::vector<std::pair<std::string, std::string>> changes{{"acquired", "later"},
                                                                 {"1800000", "-1"},
                                                                 {"/zklock/state/companions", "no path"},
                                                                 {R"("version":1)", R"("version":2)"}};
  for (const auto& [from, to] : changes) {
    std::string data = fixture("v1/ticket-durable.json");
    EXPECT_FALSE(read_ticket(data.replace(data.find(from), from.size(), to)).durable) << to;
  }
}

TEST(FormatOne, RunRecords) {
  const RunRecord record = *read_runs(fixture("v1/runs.json"), ServerTime(1767225670000ms));
  const core::Run& last = record.last_run.value();
  EXPECT_EQ(last.result, RunResult::failed);
  EXPECT_EQ(last.exit_status, 3);
  EXPECT_EQ(last.started, ServerTime(1767225660000ms));
  EXPECT_EQ(last.finished, ServerTime(1767225670000ms));
  EXPECT_EQ(record.last_success.value().finished, ServerTime(1767225605000ms));
  EXPECT_EQ(record.last_success.value().token, 4294967301);
  EXPECT_EQ(record.once, (std::vector<std::string>{"release%2F40", "release%2F41"}));
}

TEST(FormatOne, HistoriesAndOrders) {
  const RunRecord record = *read_runs(fixture("v1/runs-history.json"), {});
  EXPECT_EQ(record.count, 7);
  EXPECT_EQ(format_local(record.last_success.value().period.value()), "2026-01-01T01:00:00+01:00");
  EXPECT_EQ(write_runs(record), fixture("v1/runs-history.json"));
  EXPECT_EQ(write_history_node(record.last_run.value()), fixture("v1/history-node.json"));
  EXPECT_EQ(read_history_node(fixture("v1/history-node.json"), {}).value().note, "by hand");
  EXPECT_EQ(*read_order(fixture("v1/order.json")), 1207);
  EXPECT_EQ(write_order(1207), fixture("v1/order.json"));
}

TEST(FormatOne, RunsOfEachCause) {
  const RunRecord record = *read_runs(fixture("v1/runs-causes.json"), {});
  ASSERT_EQ(record.recent.size(), 3U);
  const core::Run& scheduled = record.recent[0];
  EXPECT_EQ(scheduled.cause, Cause::schedule);
  EXPECT_EQ(scheduled.calendar, (Calendar{24h, 4h + 30min}));
  EXPECT_EQ(format_local(scheduled.period.value()), "2027-05-06T04:30:00+02:00");
  EXPECT_EQ(std::chrono::round<std::chrono::seconds>(scheduled.clock_ahead), 60s);
  EXPECT_EQ(record.recent[1].cause, Cause::backfill);
  EXPECT_EQ(record.recent[2].cause, Cause::other);
  EXPECT_TRUE(record.recent[2].unconfirmed && !scheduled.unconfirmed);
}

TEST(FormatOne, SlotsAndReceipts) {
  EXPECT_EQ(read_slot(fixture("v1/slot.json")), split(fixture("v1/ticket-names.txt"), '\n').at(2));
  EXPECT_EQ(write_receipt(), fixture("v1/receipt.json"));
}

TEST(FormatOne, CandidatesAndTerms) {
  const TicketInfo leader = read_ticket(fixture("v1/ticket-candidate.json"));
  const Candidacy& candidate = leader.candidate.value();
  EXPECT_EQ(candidate.priority, -5);
  EXPECT_EQ(candidate.phase, Phase::ready);
  EXPECT_TRUE(candidate.chosen);
  EXPECT_EQ(write_ticket(leader), fixture("v1/ticket-candidate.json"));
  const TicketInfo aside = read_ticket(fixture("v1/aside.json"));
  EXPECT_EQ(aside.reason, "unhealthy: the check exited with status 1");
  EXPECT_EQ(write_ticket(aside), fixture("v1/aside.json"));
  const TermRecord term = *read_term(fixture("v1/term.json"));
  EXPECT_EQ(term.token, 4294967301);
  EXPECT_EQ(term.id, "eu/db1");
  EXPECT_FALSE(term.ended);
  EXPECT_FALSE(term.failed || term.wants_fence || term.machine);
}

TEST(FormatOne, EarlierTermsAndEvictions) {
  const ServerTime written(std::chrono::milliseconds(1767225800000));
  const auto terms = read_terms(fixture("v1/term-earlier.json"), written);
  ASSERT_EQ(terms.size(), 3);
  EXPECT_EQ(terms[0].state + ' ' + *terms[0].reason, "ended evicted");
  EXPECT_EQ(terms[0].started, written - std::chrono::seconds(100));
  EXPECT_EQ(terms[0].finished, written);
  EXPECT_EQ(terms[1].id + ' ' + terms[1].state, "eu/db1 failed");
  EXPECT_TRUE(terms[1].wants_fence && terms[2].started && !terms[2].finished);
  // A release that kept no history has left one term, which began at its last write.
  EXPECT_EQ(read_terms(fixture("v1/term.json"), written).at(0).started, written);

  const Eviction eviction = *read_eviction(fixture("v1/eviction.json"), written);
  EXPECT_EQ(describe(eviction.request), "evicted by alice@web2 (it hangs)");
  EXPECT_EQ(write_eviction(eviction), fixture("v1/eviction.json"));
}

TEST(Terms, OnlyTheLatestHundredAreKept) {
  std::string stored;
  for (Token token = 1; token <= 250; ++token) stored = write_term({token, "ticket", "id", "host"}, stored);
  const auto terms = read_terms(stored, {});
  ASSERT_EQ(terms.size(), 100);
  EXPECT_EQ(std::pair(terms.front().token, terms.back().token), std::pair(Token{250}, Token{151}));
  EXPECT_EQ(stored.find("\"150\""), std::string::npos);
}

TEST(FormatOne, ATermsDetailsBelongToItsToken) {
  const std::string stored = fixture("v1/term-failed.json");
  const TermRecord term = *read_term(stored);
  EXPECT_TRUE(term.failed && term.wants_fence);
  EXPECT_EQ(term.machine, "0f1e2d3c4b5a6978");
  EXPECT_EQ(write_term(term), stored);
  // As an earlier version leaves the record of the next term.
  const TermRecord next =
      *read_term(std::string(stored).replace(stored.rfind("4294967301"), 10, "4294967399"));
  EXPECT_FALSE(next.failed || next.wants_fence || next.machine);
}

TEST(FormatOne, Homes) {
  const Home home = read_home(fixture("v1/home.json")).value();
  EXPECT_EQ(home.root, "/team-a");
  EXPECT_EQ(write_home(home), fixture("v1/home.json"));
  const std::string name = fixture("v1/ticket-name-homed.txt");
  const Ticket ticket = parse_ticket(name).value();
  EXPECT_EQ(ticket.home, digest_of("/zklock/state/runs/db"));
  EXPECT_EQ(ticket.fencer, digest_of("db1"));
  EXPECT_EQ(ticket.lasts, 1h);
  EXPECT_EQ(ticket_prefix(ticket) + "0000000007", name);
}

TEST(FormatOne, ATicketsMachineAndReceipt) {
  const TicketInfo info = read_ticket(fixture("v1/ticket-placed.json"));
  EXPECT_EQ(info.pid_space, "8796a5b4c3d2e1f0");
  EXPECT_EQ(info.machine, "0f1e2d3c4b5a6978");
  EXPECT_TRUE(info.fences);
  EXPECT_EQ(info.durable.value().receipt, "/zklock/state/receipts/db/0000000004294967301");
  EXPECT_EQ(write_ticket(info), fixture("v1/ticket-placed.json"));
}

TEST(Records, KeepFieldsThatTheyDoNotKnow) {
  const std::string stored = R"({"later":[1],)" + fixture("v1/runs.json").substr(1);
  EXPECT_NE(write_runs(*read_runs(stored, {}), stored).find(R"("later":[1])"), std::string::npos);
}

TEST(Records, OfANewerVersionAreShownButNotWritable) {
  const TicketInfo info = read_ticket(R"({"version":2,"id":"web1"})");
  EXPECT_EQ(info.id, "web1");
  EXPECT_FALSE(info.writable);
}

TEST(Records, NestedWithoutEndDoNotOverflowTheStack) {
  const std::string deep = R"({"version":1,"x":)" + std::string(400000, '[') + std::string(400000, ']') + '}';
  EXPECT_FALSE(read_runs(deep, {}));
  EXPECT_FALSE(read_ticket(deep).writable);
}

}  // namespace zklock::core
