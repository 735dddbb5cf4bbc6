// Whom the nodes that we create are for: --acl, or else whoever we are.
#pragma once

#include "cli/settings/settings.h"
#include "core/schema/acl.h"
#include "zk/endpoint.h"

namespace zklock::cli {

// The endpoint has its credentials and TLS already. An empty ACL lets nothing be created.
core::Acl read_acl(const Settings& settings, const zk::Endpoint& endpoint);

}  // namespace zklock::cli
