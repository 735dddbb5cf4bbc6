// zklock check. It says that a token, an owner or a candidate holds only if its ticket is found by a
// transaction or right behind one, since a server that is cut off from its ensemble goes on answering reads.
#include <fmt/format.h>

#include "base/text.h"
#include "core/admin/commands.h"
#include "core/runs/run_record.h"

namespace zklock::core {
namespace {

Task<> confirm(Client& zk, const LockView& view, const Entry& entry, std::string no) {
  if (view.confirmed) co_return Done{};
  const Reply reply = co_await zk.confirm(entry.path);
  if (reply.code == Code::no_node) co_return Outcome{Ending::lost, no};
  if (reply.code != Code::ok) co_return refusal("check lock " + quote(view.name), entry.path, reply);
  co_return Done{};
}

Task<> check_one(AdminContext& context, Claim claim) {
  const std::string who = claim.owner ? "owner " + quote(*claim.owner) : fmt::format("token {}", claim.token);
  const std::string no = fmt::format("{} does not hold {}", who, quote(claim.name));
  const LockView view = co_await context.view(claim.name, scope::proof(claim.owner, claim.tells_slot));
  if (view.members.empty()) co_return Outcome{Ending::lost, no + ": it is free"};
  const Member* member = claim.owner ? view.find(*claim.owner) : view.find(claim.token);
  if (member == nullptr)
    co_return Outcome{Ending::lost, no + ": it is held by " + describe(view.members[0].entry)};
  if (member->entry.left() && member->entry.info.stop)
    co_return Outcome{Ending::lost,
                      no + ": its hold has been ended, and stays only until its steps are dead"};

  co_await confirm(context.zk, view, member->entry, no);
  const auto slot = member->slot ? "slot " + quote(*member->slot) + " of " : "";
  context.step.say(Level::detail, "{} holds {}{}, as {}", who, slot, quote(claim.name),
                   describe_hold(member->entry));
  co_return Done{};
}

}  // namespace

Task<> check(AdminContext& context, std::vector<Claim> claims) {
  std::vector<Task<>> checks;
  checks.reserve(claims.size());
  for (const Claim& claim : claims) checks.push_back(check_one(context, claim));
  for (Task<>& each : checks) co_await each;
  co_return Done{};
}

Task<> check_leader(AdminContext& context, std::string name, std::string id) {
  const std::string no = fmt::format("{} does not lead {}", quote(id), quote(name));
  const LockView view = co_await context.view(name, scope::proof());
  if (view.members.empty()) co_return Outcome{Ending::lost, no + ": nobody does"};
  const Entry& head = view.members.front().entry;
  if (!has_id(head, id)) co_return Outcome{Ending::lost, no + ": it is held by " + describe(head)};
  if (!head.info.candidate)
    co_return Outcome{Ending::lost,
                      no + ": it holds the lock, but not as a leader that tells when it is ready"};
  if (!head.ready()) co_return Outcome{Ending::lost, no + ": it is not ready yet, or no longer"};
  co_await confirm(context.zk, view, head, no);
  context.step.say(Level::detail, "{} leads {}", describe(head), quote(name));
  co_return Done{};
}

Task<> check_success(AdminContext& context, std::string name, Duration within, ServerTime now) {
  const std::string path = context.plan.layout.run_record(name);
  const Reply reply = co_await context.zk.get(path);
  const RunRecord record = co_await open_runs("check the runs of " + quote(name), path, reply);
  const auto& run = record.last_success;
  if (!run) co_return Outcome{Ending::lost, fmt::format("no recorded run of {} has succeeded", quote(name))};

  const ServerTime finished = run->ended();
  const std::string last = fmt::format("{} last succeeded at {}", quote(name), format_time(finished));
  if (finished > now + clock_tolerance)
    co_return Outcome{Ending::lost, last + ", which is in the future; check the clocks"};
  if (now - finished > within)
    co_return Outcome{Ending::lost, fmt::format("{}, over {} ago", last, format_duration(within))};
  context.step.say(Level::detail, last);
  co_return Done{};
}

}  // namespace zklock::core
