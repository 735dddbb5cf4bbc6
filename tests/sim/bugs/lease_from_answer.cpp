// The lease of a durable hold counts from the answer to a write, which may be late.
#include "core/hold/durable_hold.h"

namespace zklock::core {

Task<Reply> DurableHold::write(Tickets& tickets, Multi transaction) {
  Reply reply{.code = Code::unanswered};
  while (reply.code == Code::unanswered) reply = co_await zk_.commit(transaction);
  if (reply.code != Code::ok) co_return reply;
  written_ = step_.now();
  tickets.wrote(transaction);
  co_return reply;
}

}  // namespace zklock::core
