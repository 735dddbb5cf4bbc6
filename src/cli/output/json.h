// The JSON that zklock prints: one line each, in ASCII. Fields may be added, but never removed or changed.
#pragma once

#include <string>
#include <vector>

#include "core/admin/commands.h"
#include "core/machine/outcome.h"

namespace zklock::cli {

// What a report says of its call, however that ends.
struct Caller {
  std::optional<std::string> name;
  std::string id;
  ServerTime started;
};
std::string report_json(const Caller& caller, const core::Outcome& outcome,
                        const std::vector<std::string>& slots);
std::string history_json(const std::string& name, const core::LockHistory& history);
std::string lock_json(const core::LockView& lock);
std::string locks_json(const core::Locks& locks);

}  // namespace zklock::cli
