#include "core/call/namesake.h"

#include <fmt/format.h>

#include "base/text.h"
#include "core/lock/view.h"

namespace zklock::core {

Task<> refuse_namesake(Client& zk, const Plan& plan, Neighbours& neighbours) {
  const std::string& name = plan.names.front();
  const std::string id = plan.info.id.value_or("");
  const ViewScope scope{.aside = true, .narrow = [digest = digest_of(id)](Queue& queue) {
                          std::erase_if(queue, [&](const Ticket& each) { return each.fencer != digest; });
                        }};
  const LockView view = co_await view_lock(zk, plan.layout, name, scope);
  std::vector<Entry> nodes = view.aside;
  for (const Member& member : view.members) nodes.push_back(member.entry);
  std::ranges::sort(nodes, {}, &Entry::token);
  for (const Entry& other : nodes) {
    const TicketInfo& info = other.info;
    if (!info.fences || !has_id(other, id) || other.at_rest() || other.out_of_touch) continue;
    if (info.pid == plan.info.pid && info.pid_space == plan.info.pid_space) break;
    // The node of a former self stays until its session has expired. Of another machine, it is all that is
    // known.
    if (info.machine == plan.info.machine) {
      const Seen seen = co_await neighbours.look_at(info.pid, info.pid_space);
      if (!seen.running || other.in_phase(Phase::stopping)) continue;
    }
    co_return Outcome{
        Ending::misuse,
        fmt::format("cannot stand for {}: another candidate with --fence has the same id, {}; give "
                    "each its own --id, or if that one has just died, let its ticket expire",
                    quote(name), describe(other))};
  }
  co_return Done{};
}

}  // namespace zklock::core
