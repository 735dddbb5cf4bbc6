// A waiter gives way even if its ticket has been written to.
#include "core/queue/join.h"
#include "core/queue/overtaking.h"

namespace zklock::core {

Task<std::optional<Entry>> Overtaking::give_way(std::string action, Entry own) {
  own.stat.version = any_version;
  const Moved moved = co_await go_to_back(zk_, action, own);
  co_return moved.to;
}

}  // namespace zklock::core
