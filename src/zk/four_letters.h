// Asks a server about itself, by the four-letter words conf and cons. Nothing else shows a tick, or the clock
// of a follower. Most servers answer neither unless they are configured to.
#pragma once

#include "core/session/servers.h"
#include "zk/link.h"

namespace zklock::zk {

// For an endpoint with one server, to which the link is connected. It blocks, for two seconds at most.
core::Testimony question_server(const Endpoint& endpoint, const Link& link);

}  // namespace zklock::zk
