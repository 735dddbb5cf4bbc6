#include "znodes.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/result.h"
#include "core/schema/layout.h"

namespace zklock::sim {

using namespace core;

static Code match(std::int32_t version, const Znode& node) {
  return version == any_version || version == node.stat.version ? Code::ok : Code::bad_version;
}

std::vector<std::string> Znodes::children(const std::string& path) const {
  std::vector<std::string> names;
  const std::string prefix = path + '/';
  for (auto node = nodes_.upper_bound(prefix); node != nodes_.end() && node->first.starts_with(prefix);
       ++node) {
    if (parent_of(node->first) == path) names.emplace_back(last_component(node->first));
  }
  return names;
}

Reply Znodes::read(const Request& request) const {
  const std::string path =
      std::visit(Match{[](const Multi&) { return std::string(); }, [](const Sync&) { return std::string(); },
                       [](const auto& other) { return other.path; }},
                 request);
  const auto node = nodes_.find(path);
  if (node == nodes_.end()) return {.code = Code::no_node};
  if (is<GetAcl>(request)) return {.text = "others"};
  if (is<List>(request)) return {.children = children(path)};
  Stat stat = node->second.stat;
  if (is_ticket(node->second.kind) || parent_of(parent_of(path)).ends_with("/slots"))
    stat.children = static_cast<std::int32_t>(children(path).size());
  return {.text = is<Get>(request) ? node->second.data : "", .stat = stat};
}

Code Znodes::create(const Create& request, const Znode& blank, Transaction& changes) {
  const std::string parent(parent_of(request.path));
  if (!nodes_.contains(parent) && std::ranges::count(changes, parent, &Change::path) == 0)
    return Code::no_node;
  if (nodes_.contains(request.path)) return Code::node_exists;
  const bool ephemeral = request.kind == NodeKind::ticket || request.kind == NodeKind::ephemeral;
  changes.push_back(
      {request.path + (is_ticket(request.kind) ? fmt::format("{:010}", children_created_[parent]) : ""),
       Znode{request.data, blank.stat, request.kind, ephemeral ? blank.owner : 0}});
  return Code::ok;
}

bool Znodes::stays_parent(const std::string& path, const Transaction& changes) const {
  return std::ranges::any_of(children(path), [&](const std::string& child) {
    return std::ranges::count(changes, path + '/' + child, &Change::path) == 0;
  });
}

Reply Znodes::prepare(const Request& request, SessionId session, ServerTime now, Transaction& changes) {
  ++last_zxid_;
  const Znode blank{.stat = {last_zxid_, now, now, 0, last_zxid_}, .owner = session};
  if (const auto* single = std::get_if<Create>(&request)) {
    const Code code = create(*single, blank, changes);
    return code == Code::ok ? Reply{.text = changes[0].path, .stat = blank.stat} : Reply{.code = code};
  }
  for (const auto& step : std::get<Multi>(request).steps) {
    const auto node = nodes_.find(std::visit([](const auto& each) { return each.path; }, step));
    Code code = node == nodes_.end() ? Code::no_node : Code::ok;
    if (const auto* creation = std::get_if<Create>(&step)) code = create(*creation, blank, changes);
    if (const auto* removal = std::get_if<Delete>(&step); removal != nullptr && code == Code::ok) {
      code = match(removal->version, node->second);
      if (code == Code::ok && stays_parent(node->first, changes)) code = Code::not_empty;
      changes.push_back({node->first, std::nullopt, session});
    }
    if (const auto* check = std::get_if<Check>(&step); check != nullptr && code == Code::ok)
      code = match(check->version, node->second);
    if (const auto* set = std::get_if<Set>(&step); set != nullptr && code == Code::ok) {
      Znode changed = node->second;
      code = match(set->version, changed);
      changed.data = set->data;
      changed.stat.modified = now;
      changed.stat.modified_by = last_zxid_;
      ++changed.stat.version;
      changes.push_back({node->first, changed, session});
    }
    if (code != Code::ok) {
      changes.clear();
      return {.code = code};
    }
  }
  return {};
}

Transaction Znodes::ephemerals_of(SessionId session) const {
  Transaction changes;
  for (const auto& [path, node] : nodes_) {
    if (node.owner == session) changes.push_back({path, std::nullopt});
  }
  return changes;
}

Transaction Znodes::empty_containers() const {
  Transaction changes;
  for (const auto& [path, node] : nodes_) {
    // Even one that has never had a child, which is harsher than the real server.
    if (node.kind == NodeKind::container && children(path).empty()) changes.push_back({path, std::nullopt});
  }
  return changes;
}

void Znodes::apply(const Change& change) {
  if (!change.node) {
    nodes_.erase(change.path);
    children_created_.erase(change.path);
  } else if (nodes_.insert_or_assign(change.path, *change.node).second) {
    ++children_created_[std::string(parent_of(change.path))];
  }
}

}  // namespace zklock::sim
