#include "core/lock/run_record.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/values.h"

namespace zklock::core {

Journal::Journal(Step& step, Session& session, const Plan& plan, Arrival& arrival)
    : step_(step),
      session_(session),
      plan_(plan),
      arrival_(arrival),
      path_(plan.layout.run_record(plan.names.front())),
      action_("use the run record of " + quote(plan.names.front())),
      parents_(session, plan.layout.runs(), NodeKind::persistent) {}

void Journal::reconnected() {
  stale_ = true;
  busy_ = false;
}

void Journal::changed(const Changed& change) { stale_ |= change.path == path_; }

bool Journal::current() {
  if (!session_.connected() || failure_ || busy_) return false;
  if (!std::exchange(stale_, false)) return true;
  busy_ = true;
  session_.send(Exists{path_, true});
  session_.send(Get{path_}, [this](const Reply& reply) { on_read(reply); });
  return false;
}

void Journal::on_read(const Reply& reply) {
  busy_ = false;
  record_ = {};
  stored_.reset();
  if (reply.code == Code::no_node) return;
  if (reply.code != Code::ok) {
    failure_ = refusal(action_, path_, reply);
  } else if (const auto record = read_runs(reply.text, reply.stat.modified)) {
    record_ = *record;
    stored_ = reply;
  } else {
    failure_ = {Ending::misconfigured,
                fmt::format("cannot {}: {} {}", action_, quote(path_), record.problem().reason)};
  }
}

Journal::Verdict Journal::judge() {
  if (!current()) return Verdict::unknown;
  const Schedule& schedule = plan_.schedule;
  if (schedule.once) {
    return std::ranges::count(record_.once, encode_name(*schedule.once)) != 0 ? Verdict::skip : Verdict::run;
  }
  const auto& run = schedule.retry_failed ? record_.last_success : record_.last_run;
  // A start that this very call recorded, under a ticket that it then lost, was no run.
  if (!run || run->call == arrival_.call || is_from_future(*run)) return Verdict::run;
  return arrival_.first_ticket->created - *run->started < *schedule.min_interval ? Verdict::skip
                                                                                 : Verdict::run;
}

bool Journal::is_from_future(const Run& run) {
  // The server's time is known from our ticket, and from the record if that was written later.
  const Stat& ticket = *arrival_.first_ticket;
  const ServerTime known = stored_->stat.modified_by > ticket.created_by
                               ? std::max(stored_->stat.modified, ticket.created)
                               : ticket.created;
  if (*run.started <= known + clock_tolerance) return false;
  if (!std::exchange(future_told_, true)) {
    step_.say(
        Level::warning,
        fmt::format("not counting the last run of {}: its start, {}, is in the future; check the clocks "
                    "of the servers",
                    quote(plan_.names.front()), format_time(*run.started)));
  }
  return true;
}

bool Journal::awaits_start_of(const Entry& holder) const {
  return plan_.schedule.min_interval && !plan_.schedule.retry_failed && holder.info.keeps_record &&
         !(record_.last_run && record_.last_run->token == holder.token());
}

std::string Journal::reason_to_skip() const {
  if (plan_.schedule.once)
    return fmt::format("a run with the key {} has succeeded", quote(*plan_.schedule.once));
  const Run& run = plan_.schedule.retry_failed ? *record_.last_success : *record_.last_run;
  return fmt::format("{} started a run at {}", printable(run.id), format_time(*run.started));
}

bool Journal::last_run_is(const Position& place) const {
  return record_.last_run && record_.last_run->token == place.own().token() &&
         record_.last_run->call == arrival_.call;
}

bool Journal::record_start(const Position& place) {
  if (!current()) return false;
  if (last_run_is(place)) return true;
  arrival_.start_sent = true;
  if (!record_.last_run || record_.last_run->call != arrival_.call) arrival_.displaced = record_.last_run;
  RunRecord record = record_;
  record.last_run = Run{arrival_.call, place.own().token(), plan_.info.id.value_or("")};
  if (plan_.schedule.once) record.last_run->key = encode_name(*plan_.schedule.once);
  write(place, record);
  return false;
}

bool Journal::record_end(const Position& place, RunResult result, std::optional<int> exit_status) {
  if (!current()) return false;
  if (!last_run_is(place)) {
    failure_ = {Ending::misconfigured, fmt::format("cannot {}: it was replaced during the run", action_)};
    return false;
  }
  if (record_.last_run->result != RunResult::running) return true;
  RunRecord record = record_;
  Run& run = *record.last_run;
  run.result = result;
  run.exit_status = exit_status;
  if (result == RunResult::succeeded) {
    record.last_success = run;
    if (run.key) record.once.push_back(*run.key);
    if (record.once.size() > kept_once_keys) record.once.erase(record.once.begin());
  }
  write(place, record);
  return false;
}

void Journal::write(const Position& place, const RunRecord& record) {
  Multi transaction{{Check{place.ticket_path()}}};
  if (stored_) {
    transaction.steps.emplace_back(Set{path_, write_runs(record, stored_->text), stored_->stat.version});
  } else {
    if (lacks_parent_) parents_.create();
    transaction.steps.emplace_back(Create{path_, write_runs(record)});
  }
  busy_ = true;
  session_.send(std::move(transaction), [this](const Reply& reply) {
    busy_ = false;
    stale_ = true;
    lacks_parent_ = reply.code == Code::no_node;
    if (lacks_parent_) failure_ = parents_.failure(action_);
    if (is_refusal(reply)) failure_ = refusal(action_, path_, reply);
  });
}

}  // namespace zklock::core
