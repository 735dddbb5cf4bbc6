#include "core/records/lock_record.h"

#include "base/text.h"
#include "core/schema/records.h"

namespace zklock::core {

Task<bool> write_as_holder(Client& zk, std::string action, std::string ticket, std::string path,
                           const Reply& stored, std::string data, Multi further) {
  Multi transaction = std::move(further);
  auto& steps = transaction.steps;
  Reply reply;
  if (stored.code == Code::ok) {
    steps.insert(steps.begin(), {Check{ticket}, Set{path, data, stored.stat.version}});
    reply = co_await zk.commit(transaction);
  } else {
    steps.insert(steps.begin(), {Check{ticket}, Create{path, data}});
    const Client::Directory directory{std::string(parent_of(path)), NodeKind::persistent};
    reply = co_await zk.create(transaction, directory, action);
  }
  if (is_refusal(reply)) co_return refusal(action, path, reply);
  co_return reply.code == Code::ok;
}

Set unless_overtaken(const Layout& layout, const Reply& state) {
  return {layout.state(), state.text, state.stat.version};
}

Outcome unreadable(std::string_view action, std::string_view path, std::string_view data) {
  return cannot(Ending::misconfigured, action, "{} {}", quote(path), why_unreadable(data).reason);
}

}  // namespace zklock::core
