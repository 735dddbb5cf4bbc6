// Finds processes of the keeper's tree by what they are. It sees the keeper's own children always, and the
// rest as far as /proc shows them.
#pragma once

#include <set>
#include <vector>

#include "core/machine/step.h"
#include "os/process/tree.h"

namespace zklock::supervise {

// Those in one of the sessions, but not what descends from them.
std::vector<core::Process> find_in_sessions(const os::Tree& tree, const std::set<pid_t>& sessions);

// Those that refuse signals, other than at or below these children.
std::vector<core::Process> find_unkillable(const os::Tree& tree, const std::set<pid_t>& passed_over);

// The children other than these, with any that has ended just now, and so may have forked again.
std::vector<core::Process> find_others(const os::Tree& tree, const std::set<pid_t>& passed_over);

// Those in that process group or, without one, all; by the numbers that the tree goes by.
std::set<pid_t> find_in_group(const os::Tree& tree, std::optional<pid_t> group);

}  // namespace zklock::supervise
