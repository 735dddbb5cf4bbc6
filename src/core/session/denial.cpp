#include "core/session/denial.h"

#include <fmt/format.h>

#include "base/text.h"
#include "core/schema/layout.h"

namespace zklock::core {
namespace {

Task<> read_acls(Client& zk, std::string path, std::string& message) {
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

}  // namespace

Task<> add_who_is_admitted(Step& step, Client& zk, std::string path, std::string& message) {
  const Task<> reading = read_acls(zk, path, message);
  const Time until = step.now() + std::chrono::seconds(1);
  step.wait_until(until);
  co_await zk.until([&] { return reading.done() || step.wait_until(until); });
  co_return Done{};
}

}  // namespace zklock::core
