#include "core/runs/run_record.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/values.h"
#include "core/records/lock_record.h"
#include "core/runs/recent_runs.h"

namespace zklock::core {

Task<RunRecord> open_runs(std::string_view action, std::string_view path, const Reply& reply) {
  if (reply.code == Code::no_node) co_return RunRecord{};
  if (reply.code != Code::ok) co_return refusal(action, path, reply);
  const auto record = read_runs(reply.text, reply.stat.modified);
  if (record) co_return *record;
  co_return unreadable(action, path, reply.text);
}

void delete_runs(Multi& transaction, const std::string& path, std::int32_t version,
                 const std::vector<std::string>& history) {
  // The version is tried first, as a node that has been added since would only make the last step fail.
  transaction.steps.emplace_back(Check{path, version});
  for (const auto& node : history) transaction.steps.emplace_back(Delete{path + '/' += node});
  transaction.steps.emplace_back(Delete{path});
}

Task<> RunRecorder::read(bool with_history) {
  current_ = false;
  const auto watched = zk_.watch(path_);
  const auto reading = zk_.get(path_);
  // Asking for the whole ring saves waiting for the listing.
  std::vector<std::string> ring;
  for (int number = 0; with_history && number <= kept_runs; ++number) ring.push_back(history_node(number));
  const Task<NumberedRuns> reading_ring = read_history_nodes(zk_, action_, path_, ring);
  const Reply listing = co_await zk_.list(path_);
  past_ = co_await reading_ring;
  stored_ = co_await reading;
  history_ = listing.children;
  foreseen_ = false;
  record_ = co_await open_runs(action_, path_, stored_);
  current_ = true;
  co_return Done{};
}

// In the same round trip. With the record at hand, the result can be sent the moment that the job ends.
Task<bool> RunRecorder::write_and_read(Task<bool> writing) {
  const Task<> reading = read(false);
  const bool written = co_await writing;
  co_await reading;
  co_return written;
}

Task<bool> RunRecorder::write(const std::string& ticket, const RunRecord& record,
                              const std::vector<Run>& changed) {
  current_ = false;
  Multi nodes;
  for (const Run& run : changed) {
    const std::string node = history_node(*run.number);
    if (stored_.code == Code::ok && std::ranges::count(history_, node) != 0) {
      nodes.steps.emplace_back(Set{path_ + '/' += node, write_history_node(run)});
    } else {
      nodes.steps.emplace_back(Create{path_ + '/' += node, write_history_node(run)});
    }
  }
  return write_as_holder(zk_, action_, ticket, path_, stored_, write_runs(record, stored_.text),
                         std::move(nodes));
}

Evidence RunRecorder::evidence(const Stat& first_ticket, bool holds) const {
  Evidence evidence{record_, first_ticket.created, holds};
  std::vector<Run>& runs = evidence.record.recent;
  if (plan_.schedule.backfill) {
    const std::vector<Run> past = past_runs(record_, past_);
    evidence.forgotten_until = forgotten_until(past);
    for (const Run& run : past) {
      if (std::ranges::count(runs, run.call, &Run::call) == 0) runs.insert(runs.begin(), run);
    }
  }
  // A start that this very call recorded, under a ticket that it then lost, was no run.
  std::erase_if(runs, [this](const Run& run) { return run.call == call_; });
  return evidence;
}

Task<> RunRecorder::leave_if_needless(const Stat& first_ticket, bool holds) {
  drop_future_runs(first_ticket);
  // The last holder may have ended its run, and left, since the record was read.
  auto outcome = verdict(plan_.schedule, evidence(first_ticket, holds && current()));
  if (!outcome) co_return Done{};
  outcome->message = fmt::format("{} {}: {}", outcome->ending == Ending::skipped ? "skipping" : "cannot run",
                                 plan_.quoted(), outcome->message);
  co_return *outcome;
}

void RunRecorder::drop_future_runs(const Stat& first_ticket) {
  // The server's time is known from our ticket, and from the record if that was written later.
  const ServerTime known = stored_.stat.modified_by > first_ticket.created_by
                               ? std::max(stored_.stat.modified, first_ticket.created)
                               : first_ticket.created;
  const auto in_future = [&](const Run& run) { return *run.started > known + clock_tolerance; };
  const auto run = std::ranges::find_if(record_.recent, in_future);
  if (run != record_.recent.end() && !plan_.schedule.once && !std::exchange(future_told_, true)) {
    step_.say(Level::warning,
              "not counting a run of {}: its start, {}, is in the future; check the clocks of the servers",
              plan_.quoted(), format_time(*run->started));
  }
  std::erase_if(record_.recent, in_future);
}

bool RunRecorder::awaits_start_of(const Entry& holder) const {
  const auto& last = record_.last_run;
  return plan_.schedule.skips_for_any_start() && holder.info.keeps_record && !holder.at_rest() &&
         !holder.out_of_touch && (!last || last->token != holder.token() || last->unconfirmed);
}

bool RunRecorder::last_run_is(const Entry& holder) const {
  return record_.last_run && record_.last_run->token == holder.token() && record_.last_run->call == call_;
}

Task<bool> RunRecorder::record_start(Entry holder, Duration clock_skew) {
  if (last_run_is(holder)) co_return true;
  // Only --force gets here from another zone.
  if (const auto mismatch = zone_mismatch(plan_.schedule, record_); mismatch && !start_sent_) {
    step_.say(Level::warning, "changing the time zone of {}: {}", plan_.quoted(), *mismatch);
  }
  start_sent_ = true;
  RunRecord record = record_;
  if (record.last_run && record.last_run->call == call_) remove_start(record, displaced_);
  Run run{.call = call_,
          .token = holder.token(),
          .id = plan_.id(),
          .host = plan_.info.host,
          .note = plan_.info.note,
          .cause = cause_of(plan_.schedule)};
  if (plan_.schedule.once) run.key = encode_name(*plan_.schedule.once);
  if (plan_.schedule.period) {
    run.period = plan_.schedule.period->start;
    run.calendar = plan_.schedule.calendar;
    run.clock_ahead = std::chrono::ceil<std::chrono::milliseconds>(std::max(clock_skew, Duration::zero()));
  }
  displaced_ = record.last_run;
  const std::vector<Run> changed = add_start(record, run);
  // It has got its place in the history just now.
  if (displaced_ && !displaced_->number) displaced_->number = *record.last_run->number - 1;
  const bool written = co_await write_and_read(write(holder.path, record, changed));
  // A backfill that has to decide again needs the history too.
  current_ &= written || !plan_.schedule.backfill;
  co_return written;
}

Task<> RunRecorder::confirm_start(Entry holder) {
  if (!current()) co_await read(false);
  while (last_run_is(holder) && record_.last_run->unconfirmed) {
    add_confirmation(record_);
    Task<bool> writing = write(holder.path, record_, {});
    // While a run is going, only its holder writes the record.
    ++stored_.stat.version;
    foreseen_ = true;
    co_await write_and_read(std::move(writing));
  }
  co_return Done{};
}

Task<bool> RunRecorder::finish(Leaving& leaving, const Entry* holder, RunResult result,
                               std::optional<Exit> exit) {
  std::optional<std::string> why = "the lock was lost first";
  const auto status = exit ? std::optional(exit->shell_status()) : std::nullopt;
  if (holder != nullptr) why = co_await leaving.attend(record_end(*holder, result, status), true);
  if (why)
    step_.say(Level::error, "cannot record the result of {}: {}; the run counts as crashed", plan_.quoted(),
              *why);
  co_return !why;
}

Task<> RunRecorder::record_end(Entry holder, RunResult result, std::optional<int> exit_status) {
  for (bool written = false; !written;) {
    if (!std::exchange(foreseen_, false) && !current()) co_await read(false);
    if (!last_run_is(holder)) {
      co_return cannot(Ending::misconfigured, action_, "it was replaced during the run");
    }
    if (record_.last_run->result != RunResult::running) break;
    const std::vector<Run> changed = add_result(record_, result, exit_status);
    written = co_await write(holder.path, record_, changed);
  }
  co_return Done{};
}

Task<> RunRecorder::take_back(Leaving& leaving) {
  leaving.needs_any_session = true;
  leaving.drop_attempt();
  const auto why = co_await leaving.attend(take_back_start(), false);
  if (why)
    step_.say(Level::error, "cannot take back the start of {}, which never ran: {}; it may count as crashed",
              plan_.quoted(), *why);
  co_return Done{};
}

Task<> RunRecorder::take_back_start() {
  const std::string action = "change the run record";
  for (Reply reply{.code = Code::unanswered}; reply.code != Code::ok;) {
    // The start may have been committed without having reached this server yet.
    const auto synced = zk_.sync();
    const auto read_state = zk_.get(plan_.layout.state());
    const auto read = zk_.get(path_);
    const Reply listing = co_await zk_.list(path_);
    const Reply state = co_await read_state.or_fail(action);
    reply = co_await read.or_fail(action);
    const auto stored = read_runs(reply.text, reply.stat.modified);
    if (!stored || stored->last_run->call != call_) break;
    RunRecord record = *stored;
    remove_start(record, displaced_);
    Multi undo;
    if (displaced_) undo.steps.emplace_back(Set{path_, write_runs(record, reply.text), reply.stat.version});
    if (!displaced_) delete_runs(undo, path_, reply.stat.version, listing.children);
    undo.steps.emplace_back(unless_overtaken(plan_.layout, state));
    reply = co_await zk_.commit(undo).or_fail(action, path_);
  }
  co_return Done{};
}

}  // namespace zklock::core
