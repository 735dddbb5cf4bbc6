// The connection settings, checked and loaded.
#pragma once

#include "cli/settings/settings.h"
#include "core/admin/admin.h"
#include "zk/endpoint.h"

namespace zklock::cli {

struct Connection {
  // With -v, says where each setting came from.
  explicit Connection(const Settings& given);

  zk::Endpoint endpoint;
  core::SessionPlan session;
  core::Layout layout;
  Duration connect_timeout;
  bool connect_timeout_is_set;
  // For doctor: each setting's key, and its value with where that came from.
  using Origins = std::vector<std::pair<std::string, std::string>>;
  Origins origins;
};

// Connects, and runs an admin command. Calls `publish` for each of its results.
core::Outcome administer(const Settings& settings, core::Admin::Command command,
                         const std::function<void()>& publish = {});

// Puts them into the environment, so that a zklock inside the command reaches the same locks.
void export_connection(const Settings& given);

}  // namespace zklock::cli
