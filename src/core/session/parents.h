// Creates the missing parents of a node, after its own creation has failed with no_node. A container can be
// reaped between any two requests, so the caller sends its create again right behind these, as often as it
// takes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/session/session.h"

namespace zklock::core {

class Parents {
 public:
  // The kind is for the directory itself. Those above it are persistent.
  Parents(Session& session, std::string directory, NodeKind kind)
      : session_(session), directory_(std::move(directory)), kind_(kind) {}

  void create();

  // Why the directory cannot be had, if that is why a create under it has just failed with no_node.
  std::optional<Failure> failure(std::string_view action) const;

 private:
  struct Refused {
    std::string path;
    Reply reply;
  };

  void create_one(const std::string& path, NodeKind kind);

  Session& session_;
  std::string directory_;
  NodeKind kind_;
  bool tried_ = false;
  std::optional<Refused> refused_;
};

}  // namespace zklock::core
