// A lock's history: the runs that it still has, and the periods between them that had none.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/schema/runs.h"
#include "core/session/client.h"

namespace zklock::core {

using NumberedRuns = std::map<std::int64_t, Run>;
// Reads those children of the run record at that path.
Task<NumberedRuns> read_history_nodes(Client& zk, std::string action, std::string path,
                                      std::vector<std::string> nodes);

// Newest first. The record says which of the nodes count.
std::vector<Run> past_runs(const RunRecord& record, const NumberedRuns& nodes);

// A period that began by this time may have had a run that is no longer among them.
ServerTime forgotten_until(const std::vector<Run>& runs);

inline constexpr std::size_t most_missed = 1000;
// Each gap has the starts of periods in a row. All is newest first. The reader's zone is used where it fits.
using Gap = std::vector<LocalTime>;
std::vector<Gap> missed_periods(const std::vector<Run>& runs, const TimeZone& readers_zone);

}  // namespace zklock::core
