// How a run record changes. Of the runs in it, it keeps those that a caller may yet have to count, so that
// one read decides a skip.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/schema/runs.h"

namespace zklock::core {

// Whether, after that success and from that time on, no caller needs to know of the earlier run.
bool outdoes(const Run& success, const Run& earlier, ServerTime now);

// These two return the runs that must go into the history with the record.
std::vector<Run> add_start(RunRecord& record, Run run);
std::vector<Run> add_result(RunRecord& record, RunResult result, std::optional<int> exit_status);
// The command of the last run has begun.
void add_confirmation(RunRecord& record);
// Undoes add_start, given the last run before it.
void remove_start(RunRecord& record, const std::optional<Run>& displaced);
// False if there was nothing to remove.
bool remove_key(RunRecord& record, const std::string& key);

}  // namespace zklock::core
