// A ticket is broken although it has been marked or renewed since it was read.
#include "core/queue/expiry.h"

namespace zklock::core {

Task<bool> remove_ticket(Client& zk, Entry entry, std::optional<std::string> /*receipt*/) {
  Multi removal{{Delete{entry.path}}};
  if (const auto& slot = entry.info.durable->slot) delete_durable_slot(removal, *slot, entry.ticket.node);
  const Reply reply = co_await zk.commit(removal);
  co_return reply.code == Code::ok;
}

}  // namespace zklock::core
