// A lock's run record and the history under it, as docs/layout.md describes them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/period.h"
#include "core/schema/records.h"

namespace zklock::core {

inline constexpr std::size_t kept_once_keys = 1000;
inline constexpr int kept_runs = 100;

enum class RunResult { running, succeeded, failed, overran, evicted, lost, interrupted };
std::string_view result_name(RunResult result);

// Which periods a run can use up: the one that it falls into, only the one that --period has named, or none.
enum class Cause { schedule, backfill, other };

struct Run {
  std::string call;  // the same for every ticket of one call of zklock
  Token token = 0;
  std::string id;
  std::optional<std::string> key;  // encoded as names are
  RunResult result = RunResult::running;
  std::optional<int> exit_status;
  // A time that is unset when written is the time of that write, which is how only ZooKeeper's clock is used.
  std::optional<ServerTime> started;
  std::optional<ServerTime> finished;

  // A run that version 0.1.0 stored has none of these.
  std::optional<std::int64_t> number;  // its place in the history
  std::optional<LocalTime> period;
  std::optional<std::string> host;
  std::optional<std::string> note;
  bool has_zone = true;  // else the offset of its period is unknown

  // Nor has one of 0.4.0 or an earlier version any of these.
  Cause cause = Cause::schedule;
  std::optional<Calendar> calendar;
  std::chrono::milliseconds clock_ahead{};  // its host's, of ZooKeeper's
  bool unconfirmed = false;                 // its command is not known to have begun

  // For a success. Only in a record that was edited can that lack its end.
  ServerTime ended() const { return finished.value_or(*started); }
};

struct RunRecord {
  std::optional<Run> last_run;
  std::optional<Run> last_success;
  std::vector<std::string> once;  // the keys that have succeeded, oldest first
  // The runs that a caller may yet have to count, oldest first. Only what that needs is stored of them.
  std::vector<Run> recent;
  std::int64_t count = 0;  // the number of the next run
};

// Every run that is read has its times. A damaged or newer record is a problem.
Result<RunRecord> read_runs(std::string_view data, ServerTime modified);
std::string write_runs(const RunRecord& record, std::string_view previous = {});

// The history is a ring of nodes under the record, so a run writes as much whatever has gone before. The ring
// has one to spare, for a start that is taken back.
inline std::string history_node(std::int64_t number) { return std::to_string(number % (kept_runs + 1)); }
std::optional<Run> read_history_node(std::string_view data, ServerTime modified);
std::string write_history_node(const Run& run);

}  // namespace zklock::core
