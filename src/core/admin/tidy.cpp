// zklock forget --older-than. Every forget has to write Layout::state() by version, so they cannot be in
// flight together. Instead, one transaction drops many locks; if it fails, or its reply is lost, they are
// read again.
#include "core/admin/tidy.h"

#include <set>

#include "base/text.h"
#include "core/admin/commands.h"
#include "core/records/lock_record.h"

namespace zklock::core {

bool is_idle_since(const Belongings& found, ServerTime time) {
  ServerTime last =
      std::max({found.record.stat.modified, found.order.stat.modified, found.term.stat.modified});
  for (const auto* traces : {&found.receipts, &found.slots, &found.evictions}) {
    for (const auto& [node, trace] : *traces) last = std::max(last, trace.stat.modified);
  }
  return found.view.members.empty() && found.view.aside.empty() && last <= time;
}

bool is_owed(const Belongings& found) {
  const auto term = read_term(found.term.text);
  return found.term.code == Code::ok && !(term && term->ended);
}

namespace {

// The server takes a megabyte.
constexpr std::size_t largest_transaction = 500'000;
constexpr std::size_t most_names = 500;
constexpr int most_tries = 10;

std::size_t size_of(const Multi& transaction) {
  std::size_t size = 0;
  for (const auto& step : transaction.steps)
    size += 20 + std::visit([](const auto& each) { return each.path.size(); }, step);
  return size;
}

class Tidying {
 public:
  Tidying(AdminContext& context, TidyPlan plan, std::vector<std::string>& forgotten)
      : context_(context), plan_(std::move(plan)), forgotten_(forgotten) {}

  Task<> run();

 private:
  Task<> list_names();
  Task<> try_some();
  Task<Multi> what_to_drop(std::string name);
  void done_with(const std::string& name, bool forgotten);
  void pass_over(const std::string& name, const Outcome& why);
  void show(std::string text) const {
    if (plan_.live_line) context_.step.add(Show{std::move(text)});
  }

  AdminContext& context_;
  const Layout& layout_ = context_.plan.layout;
  TidyPlan plan_;
  std::vector<std::string>& forgotten_;
  ServerTime limit_;
  std::map<std::string, int> left_;  // with the number of failed tries
  std::set<std::string> in_doubt_;   // the reply was lost
  std::set<std::string> protected_;  // by runs or an order
  std::size_t at_once_ = most_names;
  std::size_t unprotected_ = 0;
  std::optional<Ending> failure_;
};

Task<> Tidying::list_names() {
  std::vector<Client::Answer> listings;
  for (const std::string& directory : layout_.directories()) listings.push_back(context_.zk.list(directory));
  for (const Client::Answer& each : listings) {
    const Reply listing = co_await each.or_fail("list locks");
    for (const auto& node : listing.children) left_.emplace(decode_name(node), 0);
  }
  co_return Done{};
}

// It is empty if there is nothing to do.
Task<Multi> Tidying::what_to_drop(std::string name) {
  const std::string action = "forget " + quote(name);
  const Belongings found = co_await read_belongings(context_, action, name);
  const Multi transaction = co_await drop_all(layout_, action, found);
  const bool has_records = found.record.code == Code::ok || found.order.code == Code::ok;
  if (has_records) protected_.insert(name);
  if (!transaction.steps.empty() || found.term.code == Code::ok) in_doubt_.erase(name);
  if (!is_idle_since(found, limit_)) co_return Multi{};
  if (!is_owed(found)) co_return transaction;
  context_.step.say(Level::warning,
                    "keeping {}: its last term is not known to have ended in order; once you know that it "
                    "has stopped, run: {}",
                    quote(name), forget_line(context_.plan.session, name));
  co_return Multi{};
}

void Tidying::done_with(const std::string& name, bool forgotten) {
  if (forgotten) {
    forgotten_.push_back(name);
    unprotected_ += protected_.count(name);
    if (!plan_.dry_run) context_.step.add(Log{.event = "forgotten", .name = name});
  }
  protected_.erase(name);
  left_.erase(name);
}

void Tidying::pass_over(const std::string& name, const Outcome& why) {
  context_.step.say(Level::error, why.message);
  failure_ = why.ending;
  done_with(name, false);
}

Task<> Tidying::try_some() {
  Client& zk = context_.zk;
  const auto read_state = zk.get(layout_.state());
  std::map<std::string, Task<Multi>> reads;
  for (auto each = left_.begin(); each != left_.end() && reads.size() < at_once_; ++each)
    reads.emplace(each->first, what_to_drop(each->first));
  const Reply state = co_await read_state.or_fail("forget locks");
  Multi transaction{{unless_overtaken(layout_, state)}};
  std::vector<std::string> names;
  std::size_t size = 0;
  for (const auto& read : reads) {
    co_await zk.until([&] { return read.second.done(); });
    if (const auto& problem = read.second.outcome()) {
      pass_over(read.first, *problem);
      continue;
    }
    const Multi part = co_await read.second;
    if (part.steps.empty() || plan_.dry_run) {
      done_with(read.first, !part.steps.empty() || in_doubt_.erase(read.first) != 0);
    } else if (size < largest_transaction) {
      size += size_of(part);
      transaction.steps.insert(transaction.steps.end(), part.steps.begin(), part.steps.end());
      names.push_back(read.first);
    }
  }
  if (names.empty()) co_return Done{};

  context_.done_so_far = "some that are not printed may have been forgotten";
  const Reply reply = co_await zk.commit(transaction);
  if (reply.code != Code::unanswered && in_doubt_.empty()) context_.done_so_far.clear();
  // The reply does not tell which is to blame. And where each has many runs, fewer fit.
  const bool fewer = reply.code != Code::ok || size >= largest_transaction;
  at_once_ = fewer ? std::max<std::size_t>(names.size() / 2, 1) : std::min(2 * at_once_, most_names);
  for (const std::string& name : names) {
    const std::string action = "forget " + quote(name);
    if (reply.code == Code::unanswered) in_doubt_.insert(name);
    if (reply.code == Code::ok) {
      done_with(name, true);
    } else if (names.size() == 1 && is_refusal(reply)) {
      pass_over(name, refusal(action, layout_.state(), reply));
    } else if (names.size() == 1 && ++left_[name] == most_tries) {
      pass_over(name, cannot(Ending::busy, action, "what is stored keeps changing; try again later"));
    }
  }
  co_return Done{};
}

Task<> Tidying::run() {
  if (plan_.only) left_.emplace(*plan_.only, 0);
  if (!plan_.only) co_await list_names();
  const std::size_t all = left_.size();
  if (all == 0) co_return Done{};
  // Not by read_clock, which would make a root that is not there, and with this caller's ACL.
  const auto touched = context_.zk.touch(layout_.state());
  const Reply state = co_await context_.zk.get(layout_.state()).or_fail("forget locks");
  const Reply written = co_await touched.or_fail("read ZooKeeper's clock", layout_.state());
  if (written.code == Code::no_node) co_return Done{};
  limit_ = state.stat.modified - std::chrono::ceil<std::chrono::milliseconds>(plan_.age);
  while (!left_.empty()) {
    show(fmt::format("looked at {} of {} names", all - left_.size(), all));
    co_await try_some();
    show({});
    context_.step.add(Publish{});
  }
  if (unprotected_ > 0) {
    context_.step.say(Level::warning,
                      "{} of those {} runs or an order, which {} protect: a --once key or a period can run "
                      "again, and any --order can hold",
                      unprotected_, plan_.dry_run ? "have" : "had",
                      plan_.dry_run ? "would no longer" : "no longer");
  }
  if (failure_) co_return Outcome{*failure_};
  co_return Done{};
}

}  // namespace

Task<> tidy(AdminContext& context, TidyPlan plan, std::vector<std::string>& forgotten) {
  Tidying tidying(context, std::move(plan), forgotten);
  co_return co_await tidying.run();
}

}  // namespace zklock::core
