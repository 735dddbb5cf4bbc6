// A waiter goes by its own clock, which may run fast.
#include "core/queue/expiry.h"
#include "core/queue/sweeper.h"

namespace zklock::core {

Task<> Sweeper::sweep(Case& each) {
  each.stays = true;
  for (;;) {
    each.entry.out_of_touch = co_await misses_keeper(zk_, each.entry, true);
    const ServerTime due = std::max(removable_from(each.entry), clock_);
    if (due != ServerTime::max() && step_.now() >= clock_read_ + (due - clock_)) break;
    const Time again = step_.now() + std::chrono::milliseconds(20);
    co_await zk_.until([&] { return step_.wait_until(again); });
  }
  for (bool removed = false; !removed;) removed = co_await remove_ticket(zk_, each.entry, std::nullopt);
  co_return Done{};
}

}  // namespace zklock::core
