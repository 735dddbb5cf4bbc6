// ZooKeeper's data model: the tree, and what requests do to it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/machine/protocol.h"

namespace zklock::sim {

using SessionId = std::int64_t;

struct Znode {
  std::string data;
  core::Stat stat;
  core::NodeKind kind = core::NodeKind::persistent;
  SessionId owner = 0;
};

// A node's new content, or none if it was deleted.
struct Change {
  std::string path;
  std::optional<Znode> node;
  SessionId by = 0;  // if a client has asked for it
};
using Transaction = std::vector<Change>;

class Znodes {
 public:
  const std::map<std::string, Znode>& all() const { return nodes_; }
  std::vector<std::string> children(const std::string& path) const;
  core::Reply read(const core::Request& request) const;

  // These only work out the changes.
  core::Reply prepare(const core::Request& request, SessionId session, ServerTime now, Transaction& changes);
  Transaction ephemerals_of(SessionId session) const;
  Transaction empty_containers() const;

  void apply(const Change& change);

 private:
  bool stays_parent(const std::string& path, const Transaction& changes) const;
  core::Code create(const core::Create& request, const Znode& blank, Transaction& changes);

  std::map<std::string, Znode> nodes_{{"", {}}, {"/", {}}};
  std::map<std::string, int> children_created_;
  std::int64_t last_zxid_ = 0;
};

}  // namespace zklock::sim
