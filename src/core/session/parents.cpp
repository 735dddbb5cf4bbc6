#include "core/session/parents.h"

namespace zklock::core {

void Parents::create() {
  // Most often only the container is missing, and a create that fails costs a transaction too.
  if (std::exchange(tried_, true)) {
    for (auto end = directory_.find('/', 1); end != std::string::npos; end = directory_.find('/', end + 1)) {
      create_one(directory_.substr(0, end), NodeKind::persistent);
    }
  }
  create_one(directory_, kind_);
}

void Parents::create_one(const std::string& path, NodeKind kind) {
  session_.send(Create{path, "", kind}, [this, path](const Reply& reply) {
    // The server checks the parent's ACL first, so a refusal means nothing if a deeper node turns out to
    // exist.
    if (reply.code == Code::ok || reply.code == Code::node_exists) {
      refused_.reset();
    } else if (reply.code != Code::no_node) {
      refused_ = {path, reply};
    }
  });
}

std::optional<Failure> Parents::failure(std::string_view action) const {
  if (!refused_) return std::nullopt;
  return refusal(action, refused_->path, refused_->reply);
}

}  // namespace zklock::core
