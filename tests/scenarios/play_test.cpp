// Plays each scenario in this folder on the simulation, and compares the story with the one in its file.
// docs/testing.md has the steps that a scenario can take. With REWRITE set, it writes the story instead.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "cli/settings/settings.h"
#include "stage.h"

namespace zklock::sim {
namespace {

using namespace std::chrono_literals;

Duration length_of(const std::string& text) { return cli::Setting{text}.accept(parse_duration(text)); }

void apply_options(const cli::Settings& given, core::Plan& plan) {
  plan.verbose = plan.narrates = true;
  plan.wait = given.has("nonblock") ? 0s : given.duration("wait");
  plan.max_time = given.duration("max-time");
  plan.keep_on_failure = given.has("keep-on-failure");
  plan.persist = plan.keep_on_failure ? core::forever : given.duration("persist");
  plan.owner = given.owner();
  plan.priority = static_cast<int>(given.number("priority", 0, 1000).value_or(0));
  plan.info.order = given.number("order", 0, 1000);
  plan.supersede = plan.info.order.has_value();
  plan.pin = given.text("slot", 10);
  if (given.has("slots")) plan.slots = split(given.find("slots")->text, ',');
  if (given.has("slots")) plan.kind = core::counted_kind(plan.slots);
  if (given.has("shared")) plan.kind.mode = core::Mode::shared;
}

class Play {
 public:
  Play() {
    stage_.world().story = [this](int host, const std::string& text) {
      if (text.starts_with("says: connected to") || text.starts_with("says: no connection")) return;
      const auto time = std::chrono::round<std::chrono::seconds>(stage_.world().now());
      story_ += fmt::format("{:>7}s  {}: {}\n", time.count(), names_.at(host),
                            text.substr(0, text.find(" by ", text.find("evicted"))));
    };
    stage_.on_change = std::bind_front(&Play::tell_of, this);
  }

  std::string of(const std::string& script) {
    std::istringstream lines(script);
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with(' ')) story_ += line + '\n';
      if (line.starts_with("> ")) take(split(line.substr(2), ' '));
    }
    return story_;
  }

 private:
  void tell_of(const Change& change) {
    const core::TicketInfo info = core::read_ticket(change.node ? change.node->data : "");
    const auto name = std::ranges::find(names_, info.id);
    if (name != names_.end() && core::is_ticket(change.node->kind) && !tickets_.contains(change.path)) {
      tickets_[change.path] = {static_cast<int>(name - names_.begin()),
                               info.durable ? info.durable->companion : ""};
      return stage_.world().tell(tickets_[change.path].first, "has a ticket");
    }
    for (const auto& [path, ticket] : tickets_) {
      if (ticket.second == change.path && (!change.node || change.node->stat.version == 0))
        stage_.world().tell(ticket.first, change.node ? "has its companion" : "its companion is gone");
    }
    if (const auto gone = tickets_.extract(change.node ? "" : change.path))
      stage_.world().tell(gone.mapped().first, "its ticket is gone");
  }

  void take(const std::vector<std::string>& words) {
    if (words.at(0) == "wait") return stage_.pass(length_of(words.at(1)));
    const std::string& what = words.at(1);
    if (what == "zklock") {
      call(words[0].substr(0, words[0].size() - 1),
           cli::parse_command_line({words.begin() + 2, words.end()}));
    } else {
      befall(*hosts_.at(words[0]), fmt::format("{}", fmt::join(words.begin() + 1, words.end(), " ")));
    }
    stage_.pass(1s);
  }

  void call(const std::string& name, const cli::Settings& given) {
    if (given.command == cli::evict) return stage_.admin().evict(std::nullopt, given.has("force"));
    if (given.command == cli::release) return stage_.admin().release(*given.owner());
    core::Plan plan = given.command == cli::acquire ? stage_.acquire() : stage_.run();
    if (given.command == cli::leader) plan = stage_.candidate(0);
    apply_options(given, plan);
    plan.info.id = name;
    names_.push_back(name);
    const auto command = given.words.value_or(std::vector<std::string>{"sleep", "0"});
    Host& host = stage_.call(plan, length_of(command.at(1)));
    host.command_status = command[0] == "fail-after" ? 1 : 0;
    host.ignores_term = command[0] == "hang";
    hosts_[name] = &host;
  }

  static void befall(Host& host, const std::string& what) {
    constexpr std::string_view cut = "is cut off for ";
    if (what.starts_with(cut)) return host.cut(length_of(what.substr(cut.size())));
    if (what == "crashes") return host.crash();
    if (what == "gets TERM") return host.signal(SIGTERM);
    if (what == "has its front killed") return host.kill_front();
    if (what == "has its keeper killed") return host.kill_keeper(10ms, SIGKILL);
    throw std::invalid_argument("no such step: " + what);
  }

  std::vector<std::string> names_;  // by number
  std::map<std::string, Host*> hosts_;
  std::map<std::string, std::pair<int, std::string>> tickets_;  // by path: whose it is, and its companion
  std::string story_;
  Stage stage_{2ms};
};

std::vector<std::string> scenario_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(SCENARIOS)) {
    if (file.path().extension() == ".txt") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

class Scenarios : public testing::TestWithParam<std::string> {};

TEST_P(Scenarios, GoesAsWritten) {
  const std::string path = SCENARIOS "/" + GetParam() + ".txt";
  std::ostringstream written;
  written << std::ifstream(path).rdbuf();
  const std::string story = Play().of(written.str());
  if (std::getenv("REWRITE") != nullptr) std::ofstream(path) << story;
  EXPECT_EQ(written.str(), story);
}
INSTANTIATE_TEST_SUITE_P(Named, Scenarios, testing::ValuesIn(scenario_names()),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace zklock::sim
