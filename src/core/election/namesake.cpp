#include "core/election/namesake.h"

#include "core/queue/view.h"

namespace zklock::core {

Task<> refuse_namesake(Client& zk, const Plan& plan, const Part& call) {
  const std::string& name = plan.name();
  const std::string id = plan.id();
  const auto scope = scope::candidates([digest = digest_of(id)](Queue& queue) {
    std::erase_if(queue, [&](const Ticket& each) { return each.fencer != digest; });
  });
  const LockView view = co_await view_lock(zk, plan.layout, name, scope);
  std::vector<Entry> nodes = view.aside;
  for (const Member& member : view.members) nodes.push_back(member.entry);
  std::ranges::sort(nodes, {}, &Entry::token);
  for (const Entry& other : nodes) {
    const TicketInfo& info = other.info;
    if (!info.fences || !has_id(other, id) || other.at_rest() || other.out_of_touch) continue;
    if (info.pid == plan.info.pid && info.pid_space == plan.info.pid_space) break;
    // A former self's node stays until its session expires. Of another machine, that is all that is known.
    if (info.machine == plan.info.machine) {
      const Seen seen = co_await call.look_at(info.pid, info.pid_space);
      if (!seen.running || other.in_phase(Phase::stopping)) continue;
    }
    co_return cannot(Ending::misuse, "stand for " + quote(name),
                     "another candidate with --fence has the same id, {}; give each its own --id, or if that "
                     "one has just died, let its ticket expire",
                     describe(other));
  }
  co_return Done{};
}

}  // namespace zklock::core
