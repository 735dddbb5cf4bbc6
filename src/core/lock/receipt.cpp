#include "core/lock/receipt.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace zklock::core {

// Padded, so that names sort as tokens do.
std::string receipt_path(const Layout& layout, std::string_view name, Token token) {
  return fmt::format("{}/{:019}", layout.receipts(name), token);
}

Receipt::Receipt(Session& session, const Plan& plan)
    : session_(session),
      plan_(plan),
      directory_(plan.layout.receipts(plan.names.front())),
      parents_(session, directory_, NodeKind::container) {}

bool Receipt::issue(Token token) {
  if (issued_ || busy_ || failure_ || !session_.connected()) return issued_;
  busy_ = true;
  path_ = receipt_path(plan_.layout, plan_.names.front(), token);
  if (lacks_parent_) parents_.create();
  session_.send(Create{path_, write_receipt()}, [this](const Reply& reply) {
    const std::string action = "acquire lock " + quote(plan_.names.front());
    busy_ = false;
    issued_ = reply.code == Code::ok || reply.code == Code::node_exists;
    lacks_parent_ = reply.code == Code::no_node;
    if (issued_) {
      session_.send(List{directory_}, [this](const Reply& listing) { prune(listing); });
    } else {
      failure_ = lacks_parent_ ? parents_.failure(action) : refusal(action, path_, reply);
    }
  });
  return false;
}

void Receipt::prune(const Reply& listing) {
  auto nodes = listing.children;
  std::ranges::sort(nodes);
  for (std::size_t i = 0; i + kept_receipts < nodes.size(); ++i) {
    session_.send(Multi{{Delete{directory_ + '/' + nodes[i]}}});
  }
}

bool Receipt::withdraw() {
  if (path_.empty() || busy_ || !session_.connected()) return path_.empty();
  busy_ = true;
  session_.send(Multi{{Delete{path_}}}, [this](const Reply&) {
    busy_ = false;
    path_.clear();
  });
  return false;
}

}  // namespace zklock::core
