#include "core/queue/sweeper.h"

#include <algorithm>

#include "base/invariant.h"
#include "core/queue/expiry.h"

namespace zklock::core {

void Sweeper::set_clock(ServerTime time) {
  clock_ = time;
  clock_read_ = step_.now();
}

void Sweeper::follow(const std::map<std::string, Entry>& tickets) {
  std::erase_if(cases_, [&](const auto& each) {
    const auto now = tickets.find(each.first);
    return now == tickets.end() || now->second.stat.version != each.second.entry.stat.version;
  });
  for (const auto& [node, entry] : tickets) {
    if (cases_.contains(node)) continue;
    Case& added = cases_.emplace(node, Case{entry}).first->second;
    added.task.emplace(sweep(added));
  }
}

// It is cancelled when the ticket changes or goes, which the waiter's own watch tells. Steps are looked for
// only once they have kept it from being deleted.
Task<> Sweeper::sweep(Case& each) {
  Entry& entry = each.entry;
  for (bool steps = false;;) {
    co_await look_for_keepers(zk_, entry, steps, true);
    const ServerTime due = removable_from(entry);
    each.stays = due > clock_;
    if (!each.stays) {
      invariant(entry.left() || entry.out_of_touch, "a hold is broken while its keeper is in touch");
      const bool removed = co_await remove_ticket(zk_, entry, std::nullopt);
      if (removed) co_return Done{};
      steps = true;
      continue;
    }
    // Our own clock only says when to ask ZooKeeper's.
    const Time ask =
        due == ServerTime::max()
            ? never
            : clock_read_ + std::min(due - clock_, std::chrono::floor<std::chrono::milliseconds>(forever));
    co_await zk_.until([&] { return keepers_changed(zk_, entry) || step_.wait_until(ask); });
    if (!keepers_changed(zk_, entry)) set_clock(co_await read_clock(zk_, plan_.layout));
  }
}

bool Sweeper::all_stay() const {
  return std::ranges::all_of(cases_, [](const auto& each) { return each.second.stays; });
}

const Entry* Sweeper::find(const std::string& node) const {
  const auto found = cases_.find(node);
  return found == cases_.end() ? nullptr : &found->second.entry;
}

std::optional<Outcome> Sweeper::outcome() const {
  for (const auto& [node, each] : cases_) {
    if (each.task->outcome()) return each.task->outcome();
  }
  return std::nullopt;
}

}  // namespace zklock::core
