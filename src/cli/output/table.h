// The status and the history of locks, for people.
#pragma once

#include <string>

#include "core/admin/commands.h"

namespace zklock::cli {

std::string locks_table(const core::Locks& locks, const core::SessionPlan& session, ServerTime now);
std::string history_table(const std::string& name, const core::LockHistory& history, ServerTime now);

}  // namespace zklock::cli
