#include "core/lock/view.h"

#include <algorithm>

#include "base/text.h"
#include "core/lock/queue.h"

namespace zklock::core {
namespace {

bool found(LockView& view, const std::string& path, const Reply& reply) {
  if (reply.code != Code::ok && reply.code != Code::no_node)
    view.refused = refusal("read lock " + quote(view.name), path, reply);
  return reply.code == Code::ok;
}

// Returns the id of the record's last write.
Task<std::int64_t> read_run_record(Client& zk, std::string path, ViewScope scope, LockView& view) {
  if (scope.watch_if_absent) zk.watch(path);
  const Reply reply = co_await zk.get(path, scope.watch);
  if (!found(view, path, reply)) co_return 0;
  if (const auto record = read_runs(reply.text, reply.stat.modified)) {
    view.runs = *record;
  } else {
    view.record_problem = "the run record " + quote(path) + ' ' + record.problem().reason;
  }
  co_return reply.stat.modified_by;
}

// Its answers come behind those for the tickets, so the members are known by then.
Task<> read_slots(Client& zk, std::string directory, ViewScope scope, LockView& view) {
  if (scope.watch) zk.watch(directory);
  const Reply listing = co_await zk.list(directory, scope.watch);
  found(view, directory, listing);
  std::vector<Client::Answer> answers;
  for (const auto& node : listing.children) answers.push_back(zk.get(directory + '/' += node));
  std::map<std::string, std::string> slots;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const Reply reply = co_await answers[i];
    const std::string& node = listing.children[i];
    if (found(view, directory + '/' += node, reply)) slots[read_slot(reply.text)] = decode_name(node);
  }
  for (Member& member : view.members) {
    if (const auto slot = slots.find(member.entry.ticket.node); slot != slots.end())
      member.slot = slot->second;
  }
  co_return Done{};
}

// False if a holder left meanwhile, so that one that was not read may hold now.
Task<bool> read_members(Client& zk, const Layout& layout, ViewScope scope, LockView& view) {
  if (scope.watch_if_absent) zk.watch(view.path);
  const Reply listing = co_await zk.list(view.path, scope.watch);
  view.exists = found(view, view.path, listing);
  Queue listed = make_queue(listing.children);
  if (!scope.waiters) listed.resize(static_cast<std::size_t>(std::ranges::count(holders(listed), true)));

  std::vector<Client::Answer> answers;
  for (const Ticket& ticket : listed) answers.push_back(zk.get(view.path + '/' + ticket.node, scope.watch));
  std::optional<Task<>> slots;
  if (scope.slots && !listed.empty() && listed.front().kind.mode == Mode::counted) {
    slots.emplace(read_slots(zk, layout.slots(view.name), scope, view));
  }
  Queue present;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const Reply reply = co_await answers[i];
    if (!found(view, view.path + '/' + listed[i].node, reply)) continue;
    present.push_back(listed[i]);
    view.members.push_back({Entry(view.path, listed[i], reply)});
  }
  if (slots) co_await *slots;
  const auto holds = holders(present);
  for (std::size_t i = 0; i < present.size(); ++i) view.members[i].holds = holds[i];
  co_return scope.waiters || present.size() == listed.size() || view.refused.has_value();
}

}  // namespace

const Member* LockView::find(Token token) const {
  const auto member =
      std::ranges::find(members, token, [](const Member& each) { return each.entry.token(); });
  return member == members.end() ? nullptr : &*member;
}

bool LockView::crashed() const {
  return runs.last_run && runs.last_run->result == RunResult::running &&
         find(runs.last_run->token) == nullptr;
}

Task<LockView> view_lock(Client& zk, const Layout& layout, std::string name, ViewScope scope) {
  for (;;) {
    LockView view{name, layout.lock(name)};
    std::optional<Task<std::int64_t>> record;
    if (scope.runs) record.emplace(read_run_record(zk, layout.run_record(name), scope, view));
    const bool complete = co_await read_members(zk, layout, scope, view);
    if (!complete) continue;
    if (!record) co_return view;
    const std::int64_t written = co_await *record;
    if (!view.crashed()) co_return view;
    // Or it has just ended in good order, between the reads of the record and of the tickets.
    const Reply again = co_await zk.get(layout.run_record(name));
    if (again.stat.modified_by == written) co_return view;
  }
}

}  // namespace zklock::core
