#include "core/lock/order.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "core/lock/lock_record.h"

namespace zklock::core {

bool gives_way(const Entry& own, const Entry& rival, bool force) {
  if (own.info.order && force) return false;
  if (own.info.order && own.info.order != rival.info.order) return rival.info.order > own.info.order;
  return rival.seniority() > own.seniority();
}

std::vector<const Ticket*> possible_rivals(const Queue& queue, const Entry& own, bool holds, bool force) {
  std::vector<const Ticket*> rivals;
  const auto& order = own.info.order;
  for (auto rival = queue.rbegin(); rival != queue.rend() && !(order && force); ++rival) {
    const bool behind = rival->sequence > own.ticket.sequence;
    if (!rival->supersedes || rival->kind != own.ticket.kind || rival->node == own.ticket.node ||
        (holds && behind))
      continue;
    const bool may_be_younger = behind || own.info.first_token;
    const bool may_win = order && rival->rank != order ? rival->rank > order : may_be_younger;
    // One with a twin has only come to renew its owner's hold.
    if (may_win && find_twin(queue, *rival) == nullptr) rivals.push_back(&*rival);
  }
  if (order) std::ranges::stable_sort(rivals, std::greater(), &Ticket::rank);
  return rivals;
}

// A holder writes before its ticket goes, so the watch tells of that before our turn comes. If the reply to
// our own write is lost, the next read finds our number.
Task<> keep_order(Client& zk, const LockPlan& plan, const std::function<const Entry*()>& holder) {
  const std::string action = "take lock " + quote(plan.names.front());
  const std::string path = plan.layout.order(plan.names.front());
  const std::int64_t own = *plan.info.order;
  for (bool kept = false; !kept;) {
    const auto watched = zk.watch(path);
    const Reply stored = co_await zk.get(path);
    if (is_refusal(stored)) co_return refusal(action, path, stored);
    const Result<std::int64_t> highest = stored.code == Code::ok ? read_order(stored.text) : std::int64_t{-1};
    if (!highest) co_return unreadable(action, path, stored.text);
    if (*highest > own && !plan.schedule.force) {
      co_return Outcome{Ending::superseded,
                        fmt::format("cannot {}: --order {} has held it, and {} is lower; to go back on "
                                    "purpose, add --force",
                                    action, *highest, own)};
    }
    co_await zk.until([&] { return !zk.watching(path) || holder() != nullptr; });
    if (!zk.watching(path)) continue;
    if (*highest >= own) break;
    const Multi nothing_else;
    kept = co_await write_as_holder(zk, action, holder()->path, path, stored, write_order(own, stored.text),
                                    nothing_else);
  }
  co_return Done{};
}

}  // namespace zklock::core
