// The connection settings, checked and loaded.
#pragma once

#include "cli/settings/settings.h"
#include "core/admin/admin.h"
#include "zk/endpoint.h"

namespace zklock::cli {

struct Connection {
  // With -v, says where each setting came from.
  explicit Connection(const Settings& given);

  core::AdminPlan admin_plan(bool watches = false) const {
    return {session, connect_timeout, layout, watches, connect_timeout_is_set};
  }

  zk::Endpoint endpoint;
  core::SessionPlan session;
  core::Layout layout;
  Duration connect_timeout;
  bool connect_timeout_is_set;
};

// Puts them into the environment, so that a zklock inside the command reaches the same locks.
void export_connection(const Settings& given);

}  // namespace zklock::cli
