// A lock's slots and records are kept under the caller's root, by the name that it gave: that is its home. A
// lock that is named by its path can be reached from several, and callers that share a queue but not a home
// would take the same slot, or miss each other's runs, orders and terms. So the later one is refused.
//
// While both are in the queue, their tickets' names tell. Records outlast tickets, so a lock that is named by
// its path also has a node beside it that says where they are.
#pragma once

#include <functional>

#include "core/plan/plan.h"
#include "core/session/client.h"

namespace zklock::core {

// Ends the call if the records are elsewhere. `admitted` says when the queue has shown no other home.
Task<> claim_home(Client& zk, const Plan& plan, const std::function<bool()>& admitted);

// Where the records of that lock are, for a command that only looks.
Task<Home> find_home(Client& zk, const Layout& layout, std::string name);
// A refusal of the action, unless that is the caller's own.
std::optional<Outcome> kept_elsewhere(const std::string& action, const Layout& layout, std::string_view name,
                                      const Home& home);

// Whether that node, as read, is of this caller's home.
bool is_own_home(const Layout& layout, std::string_view name, const Reply& node);

}  // namespace zklock::core
