// What zklock prints. Fields of the JSON, metrics and labels may be added, but never removed or changed.
#pragma once

#include "core/admin/commands.h"
#include "core/admin/diagnosis.h"

namespace zklock::cli {

// For people.
std::string locks_table(const core::Locks& locks, const core::SessionPlan& session, ServerTime now);
std::string history_table(const std::string& name, const core::LockHistory& history, ServerTime now);
std::string findings_table(const std::vector<core::Finding>& findings);

// What a report says of its call, however that ends.
struct Caller {
  std::optional<std::string> name;
  std::string id;
  ServerTime started;
};
// One line each, in ASCII.
std::string report_json(const Caller& caller, const core::Outcome& outcome,
                        const std::vector<std::string>& slots);
std::string history_json(const std::string& name, const core::LockHistory& history);
std::string lock_json(const core::LockView& lock);
std::string locks_json(const core::Locks& locks);
std::string findings_json(const std::vector<core::Finding>& findings);
// It fits into one write to a pipe.
std::string event_json(const core::Log& event, const std::string& id, std::int64_t pid, ServerTime time);

// In Prometheus's text format.
std::string locks_metrics(const core::Locks& locks);

}  // namespace zklock::cli
