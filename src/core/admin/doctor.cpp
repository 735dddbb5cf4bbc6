#include "core/admin/doctor.h"

#include "base/text.h"

namespace zklock::core {
namespace {

using Stage = Visit::Stage;

// That path, or the nearest above it that exists.
Task<std::string> nearest_node(Client& zk, std::string path) {
  std::vector<std::pair<std::string, Client::Answer>> nodes;
  for (std::string_view node = path; !node.empty(); node = parent_of(node))
    nodes.emplace_back(node, zk.get_acl(std::string(node)));
  for (const auto& node : nodes) {
    const Reply reply = co_await node.second;
    if (reply.code != Code::no_node) co_return node.first;
  }
  co_return std::string();
}

class Doctor {
 public:
  Doctor(AdminContext& context, Examination& all, std::size_t index)
      : context_(context), all_(all), own_(all.visits[index]) {}

  Task<> run();

 private:
  Task<> time_writes();
  Task<> make_probe();
  Task<> read_access();
  Task<> read_callers(std::string directory);
  Task<> await_others(Stage stage);

  AdminContext& context_;
  Client& zk_ = context_.zk;
  const Layout& layout_ = context_.plan.layout;
  Examination& all_;
  Visit& own_;
  bool callers_are_open_ = true;
  std::string node_ = fmt::format("/doctor-{:016x}", context_.plan.session.seed);
};

// A check goes the way of a write, whatever its answer, and changes nothing.
Task<> Doctor::time_writes() {
  own_.round_trip = forever;
  for (int count = 0; count < 3; ++count) {
    const Time sent = context_.step.now();
    co_await zk_.confirm("/");
    own_.round_trip = std::min(own_.round_trip, context_.step.now() - sent);
  }
  co_return Done{};
}

// It makes no directory, which would stay, and have this caller's ACL.
Task<> Doctor::make_probe() {
  const std::string directory = co_await nearest_node(zk_, layout_.companions());
  const Create probe{directory + node_, "", NodeKind::ephemeral};
  const Time sent = context_.step.now();
  const Reply reply = co_await zk_.create_ticket(probe);
  if (reply.code == Code::unanswered) co_await zk_.remove(probe.path);
  if (reply.code != Code::ok) co_return Done{};
  own_.probe = probe.path;
  own_.leader_ahead = all_.ahead(reply.stat.created, sent, context_.step.now());
  own_.clock_doubt = (context_.step.now() - sent) / 2;
  co_return Done{};
}

Task<> Doctor::read_access() {
  const std::string root = layout_.chroot + layout_.root;
  std::vector<std::pair<std::string, Task<std::string>>> searches;
  for (const std::string& path : {layout_.locks(), layout_.state(), layout_.companions()})
    searches.emplace_back(path, nearest_node(zk_, path));
  std::map<std::string, Client::Answer> tries;
  std::map<std::string, Client::Answer> acls;
  for (const auto& search : searches) {
    const std::string directory = co_await search.second;
    // The second step fails, so nothing comes of the first.
    const Multi trial{{Create{directory + node_ + "-trial"}, Check{directory + node_ + "-trial", 1}}};
    if (!tries.contains(directory)) tries.emplace(directory, zk_.commit(trial));
  }
  for (const std::string& path : {root.empty() ? "/" : root, layout_.locks(), layout_.state()})
    acls.emplace(path, zk_.get_acl(path));
  for (const auto& each : tries) {
    const Reply reply = co_await each.second;
    if (reply.code == Code::unanswered) co_return Done{};
    if (is_refusal(reply))
      all_.cannot_create = refusal("take locks", each.first.empty() ? "/" : each.first, reply);
  }
  for (const auto& each : acls) {
    const Reply reply = co_await each.second;
    if (reply.code != Code::no_node)
      all_.acls[each.first] = reply.code == Code::ok ? std::optional(reply.children) : std::nullopt;
  }
  all_.has_access = true;
  co_return Done{};
}

// Not by a view, which would delete a hold that has expired.
Task<> Doctor::read_callers(std::string directory) {
  const Reply names = co_await zk_.list(directory);
  callers_are_open_ &= !is_refusal(names);
  std::vector<std::pair<std::string, Client::Answer>> listings;
  for (const auto& name : names.children)
    listings.emplace_back(directory + '/' += name, zk_.list(directory + '/' += name));
  std::vector<Task<std::map<std::string, Reply>>> reads;
  for (const auto& each : listings) {
    const Reply listing = co_await each.second;
    callers_are_open_ &= !is_refusal(listing);
    reads.push_back(zk_.get_all(each.first, listing.children));
  }
  for (const auto& read : reads) {
    const auto replies = co_await read;
    for (const auto& [node, reply] : replies) {
      callers_are_open_ &= !is_refusal(reply);
      const TicketInfo caller = read_ticket(reply.text);
      if (caller.is_record)
        all_.versions[caller.zklock_version.value_or("")].insert(caller.host.value_or(""));
    }
  }
  co_return Done{};
}

// Another's progress is no event for this machine.
Task<> Doctor::await_others(Stage stage) {
  own_.stage = stage;
  const auto is_there = [&](const Visit& each) { return each.stage >= stage || each.outcome; };
  co_await zk_.until([&] {
    return std::ranges::all_of(all_.visits, is_there) ||
           context_.step.wait_until(context_.step.now() + std::chrono::milliseconds(10));
  });
  co_return Done{};
}

Task<> Doctor::run() {
  own_.connected = context_.step.now();
  own_.dialed = own_.connected - context_.session.handshake();
  own_.timeout = context_.session.span().timeout;
  co_await time_writes();
  co_await make_probe();
  co_await await_others(Stage::probing);
  if (const Visit* first = all_.first_with_probe()) {
    const Reply reply = co_await zk_.confirm(first->probe);
    own_.finds_first_probe = reply.code != Code::no_node;
  }
  const auto goes_on = [](const Visit& each) { return !each.outcome; };
  if (&*std::ranges::find_if(all_.visits, goes_on) == &own_) {
    const Task<> waiting = read_callers(layout_.locks());
    const Task<> aside = read_callers(layout_.asides());
    co_await read_access();
    co_await waiting;
    co_await aside;
    all_.has_callers = callers_are_open_;
  }
  co_await await_others(Stage::compared);
  // That of a session whose connection was lost would outlast this one.
  if (!own_.probe.empty()) {
    const auto confirmed = zk_.confirm(own_.probe);
    co_await zk_.remove(own_.probe);
    const Reply reply = co_await confirmed;
    own_.probe_lasted = reply.code != Code::no_node;
  }
  own_.stage = Stage::confirmed;
  context_.step.add(Publish{});
  // The session has to be there while that is carried out.
  co_await zk_.sync();
  co_return Done{};
}

}  // namespace

const Visit* Examination::first_with_probe() const {
  const auto first = std::ranges::find_if(visits, [](const Visit& each) { return !each.probe.empty(); });
  return first != visits.end() ? &*first : nullptr;
}

std::optional<bool> is_in_ensemble(const Examination& all, const Visit& visit) {
  if (visit.finds_first_probe != false) return visit.finds_first_probe;
  return all.first_with_probe()->probe_lasted ? std::optional(false) : std::nullopt;
}

Task<> examine(AdminContext& context, Examination& all, std::size_t index) {
  Doctor doctor(context, all, index);
  co_return co_await doctor.run();
}

}  // namespace zklock::core
