// One call's use of a lock's run record: it decides whether the run is needed, and stores its start and its
// result. Every write names the version that was read, and after one that fails the record is read again. The
// call's id is in what it writes, which is how it knows a write of its own whose reply was lost.
//
// The start is stored before the command begins, so that nobody runs it again. It is confirmed afterwards,
// and only then does anybody skip for it.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/text.h"
#include "core/lock/entry.h"
#include "core/lock/past_runs.h"
#include "core/lock/plan.h"
#include "core/session/client.h"

namespace zklock::core {

// The record in a reply, which is empty if there is no node; or why the action cannot go on.
std::variant<RunRecord, Outcome> open_runs(std::string_view action, std::string_view path,
                                           const Reply& reply);

// Adds the deletion of the record, of that version, and of the history under it to a transaction.
void delete_runs(Multi& transaction, const std::string& path, std::int32_t version,
                 const std::vector<std::string>& history);

class RunRecorder {
 public:
  // The id of the call is random, and the same for all its tickets.
  RunRecorder(Step& step, Client& zk, const LockPlan& plan, std::string call)
      : step_(step), zk_(zk), plan_(plan), call_(std::move(call)) {}
  const std::string& call() const { return call_; }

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
  Task<> record_end(Entry holder, RunResult result, std::optional<int> exit_status);

  // For a run that is known not to have begun, so that another can take its place. It needs no ticket.
  Task<> take_back_start();
  bool start_sent() const { return start_sent_; }

 private:
  Task<> read(bool with_history);
  Task<bool> write_and_read(Task<bool> writing);
  Evidence evidence(const Stat& first_ticket, bool holds) const;
  Task<bool> write(const std::string& ticket, const RunRecord& record, const std::vector<Run>& changed);
  void drop_future_runs(const Stat& first_ticket);
  bool last_run_is(const Entry& holder) const;

  Step& step_;
  Client& zk_;
  const LockPlan& plan_;
  std::string call_;
  std::string path_ = plan_.layout.run_record(plan_.names.front());
  std::string action_ = "use the run record of " + quote(plan_.names.front());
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
