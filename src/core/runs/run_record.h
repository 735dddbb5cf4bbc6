// One call's use of a lock's run record: it decides whether the run is needed, and stores its start and its
// result. Every write names the version that was read, and after one that fails the record is read again. The
// call's id is in what it writes, which is how it knows a write of its own whose reply was lost.
//
// The start is stored before the command begins, so that nobody runs it again. It is confirmed afterwards,
// and only then does anybody skip for it.
#pragma once

#include "core/plan/leaving.h"
#include "core/queue/entry.h"
#include "core/runs/past_runs.h"
#include "core/runs/schedule.h"

namespace zklock::core {

// The record in a reply, which is empty if there is no node. It waits for nothing.
Task<RunRecord> open_runs(std::string_view action, std::string_view path, const Reply& reply);

// Adds the deletion of the record, of that version, and of the history under it to a transaction.
void delete_runs(Multi& transaction, const std::string& path, std::int32_t version,
                 const std::vector<std::string>& history);

class RunRecorder : Part {
 public:
  // The id of the call is random, and the same for all its tickets.
  RunRecorder(const Part& call, std::string id) : Part(call), call_(std::move(id)) {}

  // Reads and watches the record. It is current until it changes.
  Task<> refresh() { return read(plan_.schedule.backfill); }
  bool current() const { return current_ && zk_.watching(path_); }

  // Ends the call if the record, as last read, leaves it nothing to do. The call arrived with that ticket.
  Task<> leave_if_needless(const Stat& first_ticket, bool holds);
  // Whether this holder is about to record or confirm a start for which we will skip.
  bool awaits_start_of(const Entry& holder) const;

  // False if the record has changed since it was read.
  Task<bool> record_start(Entry holder, Duration clock_skew);
  // Cancel this before the next: the result does not wait for it.
  Task<> confirm_start(Entry holder);
  bool start_sent() const { return start_sent_; }

  // One of these finishes the record. The first needs the ticket, and returns whether the result is stored.
  Task<bool> finish(Leaving& leaving, const Entry* holder, RunResult result, std::optional<Exit> exit);
  // For a run that is known not to have begun, so that another can take its place.
  Task<> take_back(Leaving& leaving);

 private:
  Task<> record_end(Entry holder, RunResult result, std::optional<int> exit_status);
  Task<> take_back_start();
  Task<> read(bool with_history);
  Task<bool> write_and_read(Task<bool> writing);
  Evidence evidence(const Stat& first_ticket, bool holds) const;
  Task<bool> write(const std::string& ticket, const RunRecord& record, const std::vector<Run>& changed);
  void drop_future_runs(const Stat& first_ticket);
  bool last_run_is(const Entry& holder) const;

  std::string call_;
  std::string path_ = plan_.layout.run_record(plan_.name());
  std::string action_ = "use the run record of " + plan_.quoted();
  Reply stored_;
  std::vector<std::string> history_;  // the nodes under it
  RunRecord record_;
  NumberedRuns past_;  // only for a backfill
  bool current_ = false;
  bool foreseen_ = false;  // the record will be as it is known here, once the confirmation has arrived
  bool start_sent_ = false;
  std::optional<Run> displaced_;  // the last run before that start
  bool future_told_ = false;
};

}  // namespace zklock::core
