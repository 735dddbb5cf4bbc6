#include "core/admin/check.h"

#include <fmt/format.h>

#include "base/text.h"

namespace zklock::core {
namespace {

Failure not_held(const Holding& holding, const std::string& detail) {
  return {Ending::lost,
          fmt::format("token {} does not hold {}{}", holding.token, quote(holding.name), detail)};
}

}  // namespace

void Inquiry::begin() {
  confirmed_ = 0;
  for (const Holding& holding : holdings_) {
    survey(session(), layout(), holding.name, {.waiters = false},
           [this, &holding](const LockView& view) { confirm(holding, view); });
  }
}

void Inquiry::confirm(const Holding& holding, const LockView& view) {
  if (view.failure) return end(*view.failure);
  const Member* member = view.find(holding.token);
  if (member == nullptr) {
    return end(not_held(holding, view.members.empty()
                                     ? ": it is free"
                                     : ": it is held by " + describe(view.members[0].entry)));
  }
  const std::string ticket = view.path + '/' + member->entry.ticket.node;
  session().send(Multi{{Check{ticket}}}, [this, &holding, ticket](const Reply& reply) {
    if (reply.code == Code::no_node) return end(not_held(holding, ""));
    if (reply.code != Code::ok) return end(refusal("check lock " + quote(holding.name), ticket, reply));
    if (++confirmed_ == holdings_.size()) succeed();
  });
}

}  // namespace zklock::core
