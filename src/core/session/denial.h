// What can be added to a denial that ends a call or an admin command, at the cost of one more round trip, and
// of a second at most.
#pragma once

#include <string>

#include "core/session/client.h"

namespace zklock::core {

// Appends whom the node admits, and its parent, whose ACL governs creating and deleting it. For a node that
// is missing, that is the nearest one above.
Task<> add_who_is_admitted(Step& step, Client& zk, std::string path, std::string& message);

}  // namespace zklock::core
