#include "core/session/denial.h"

#include <fmt/format.h>

#include "base/text.h"
#include "core/schema/layout.h"

namespace zklock::core {

Task<> add_who_is_admitted(Client& zk, std::string path, std::string& message) {
  std::vector<std::pair<std::string, Client::Answer>> nodes;
  for (std::string_view node = path; node.size() > 1; node = parent_of(node))
    nodes.emplace_back(node, zk.get_acl(std::string(node)));
  nodes.emplace_back("/", zk.get_acl("/"));

  std::optional<std::string> told;
  for (const auto& [node, answer] : nodes) {
    const Reply reply = co_await answer;
    if (reply.code == Code::no_node) continue;
    const std::string whom = reply.code == Code::ok ? reply.text : "only others, and hides whom";
    if (std::exchange(told, whom) != whom) message += fmt::format("; {} admits {}", quote(node), whom);
    if (node != path || reply.code != Code::ok) break;
  }
  co_return Done{};
}

}  // namespace zklock::core
