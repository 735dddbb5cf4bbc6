// Locks, histories and findings as tables.
#include <fmt/format.h>
#include "cli/output/formats.h"

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "base/values.h"
#include "core/election/term_record.h"
#include "core/runs/schedule.h"
#include "os/process/terminal.h"
#include "os/zone.h"

namespace zklock::cli {
namespace {

using Row = std::vector<std::string>;

std::string cell(const std::optional<std::string>& text) { return text ? printable(*text) : "-"; }

std::string age(ServerTime time, ServerTime now) {
  return format_duration(std::chrono::floor<std::chrono::seconds>(now - time));
}

std::string ago(ServerTime time, ServerTime now) {
  return time > now + core::clock_tolerance ? age(now, time) + " in the future" : age(time, now) + " ago";
}

std::string expiry(const std::optional<ServerTime>& time, ServerTime now) {
  if (!time) return "-";
  if (*time == ServerTime::max()) return "never";
  return *time > now ? "in " + age(now, *time) : age(*time, now) + " ago";
}

// A column with nothing in it is left out. One long cell sticks out rather than widening every row.
std::string align(const std::vector<Row>& rows) {
  constexpr std::size_t widest = 40;
  if (rows.size() == 1) return {};
  std::vector<std::size_t> widths;
  for (std::size_t column = 0; column < rows[0].size(); ++column) {
    const bool empty =
        std::all_of(rows.begin() + 1, rows.end(), [&](const Row& row) { return row[column] == "-"; });
    std::size_t width = 0;
    for (const Row& row : rows) width = std::max(width, std::min(os::width(row[column]), widest));
    widths.push_back(empty && column > 0 ? 0 : width);
  }
  std::string text;
  for (const Row& row : rows) {
    std::size_t padding = 0;
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (widths[column] == 0) continue;
      text.append(padding, ' ').append(row[column]);
      padding = 2 + widths[column] - std::min(widths[column], os::width(row[column]));
    }
    text += '\n';
  }
  return text;
}

std::string state_cell(const core::Member& member, std::size_t place) {
  const core::Entry& entry = member.entry;
  if (entry.out_of_touch && entry.marked()) return std::string(member.state());
  if (entry.info.stop && !entry.out_of_touch) return "stopping";
  if (entry.at_rest()) return std::string(member.state());
  if (!entry.info.candidate) return member.holds ? "holds" : fmt::format("waits #{}", place);
  if (!member.holds) return "standby";
  if (entry.in_phase(core::Phase::stopping)) return "stopping";
  return entry.ready() ? "leads" : "starting";
}

std::string mode_cell(const core::Entry& entry) {
  const core::Kind& kind = entry.ticket.kind;
  if (entry.info.candidate) return fmt::format("priority {}", entry.info.candidate->priority);
  std::string mode(core::mode_name(kind.mode));
  if (kind.limit > 1)
    mode = fmt::format("{} {}", kind.mode == core::Mode::counted ? "limit" : "all", kind.limit);
  return entry.priority() == 0 ? mode : fmt::format("{}, priority {}", mode, entry.priority());
}

// Also for a candidate that stands aside, which has no ticket.
Row member_row(const core::LockView& lock, const core::Member& member, const std::string& state,
               ServerTime now) {
  const core::TicketInfo& info = member.entry.info;
  const bool aside = state == "aside";
  return {printable(lock.name),
          state,
          mode_cell(member.entry),
          cell(member.slot),
          age(member.entry.since(), now),
          expiry(member.entry.expires(), now),
          cell(member.entry.owner()),
          cell(info.id != info.host ? info.id : std::nullopt),
          cell(info.host),
          info.pid ? std::to_string(*info.pid) : "-",
          cell(info.user),
          member.entry.ticket.foreign() && !aside ? "(not zklock)" : cell(info.program),
          aside ? "-" : std::to_string(member.entry.token()),
          cell(info.note),
          cell(info.reason)};
}

// Each has the token of its hold.
void add_steps(const core::LockView& lock, const core::Member& hold, ServerTime now, std::vector<Row>& rows) {
  for (const core::Entry& step : hold.entry.steps) {
    core::Member member{step, true, hold.slot};
    member.entry.stat.created_by = hold.entry.token();
    rows.push_back(member_row(lock, member, std::string(core::step_state(step)), now));
    rows.back()[2] = "step";
  }
}

std::string result_cell(const core::Run& run, bool crashed) {
  std::string result(crashed ? "crashed" : core::result_name(run.result));
  if (run.result == core::RunResult::failed && run.exit_status)
    result += fmt::format(" ({})", *run.exit_status);
  return result;
}

std::string key_cell(const core::Run& run) { return run.key ? printable(core::decode_name(*run.key)) : "-"; }

std::string time_cell(const std::optional<ServerTime>& time) {
  return time ? format_local({*time, os::utc_offset(*time)}) : "-";
}

Row history_row(const core::Run& run, bool crashed, ServerTime now) {
  return {time_cell(run.started),
          crashed ? "-" : format_duration(run.finished.value_or(now) - *run.started),
          result_cell(run, crashed),
          cell(run.host),
          run.id != run.host ? printable(run.id) : "-",
          run.period ? format_local(*run.period) : "-",
          key_cell(run),
          std::to_string(run.token),
          cell(run.note)};
}

void add_gap(const core::Gap& gap, std::vector<Row>& rows) {
  constexpr std::size_t most_rows = 7;
  const auto add = [&](const std::string& period) {
    rows.push_back({"-", "-", "missed", "-", "-", period, "-", "-", "-"});
  };
  if (gap.size() <= most_rows) {
    for (const LocalTime& start : gap) add(format_local(start));
    return;
  }
  add(format_local(gap.front()));
  add(fmt::format("... {} more", gap.size() - 2));
  add(format_local(gap.back()));
}

Row run_row(const core::LockView& lock, ServerTime now) {
  const core::Run& run = *lock.runs.last_run;
  const auto& success = lock.runs.last_success;
  return {printable(lock.name), ago(*run.started, now), result_cell(run, lock.crashed()),
          printable(run.id),    key_cell(run),          success ? ago(success->ended(), now) : "never"};
}

// A term that is going shows as the holder.
void add_records(const core::LockView& lock, std::vector<Row>& rows) {
  const bool has_term = lock.term && lock.term_state() != "going";
  if (!has_term && !lock.order) return;
  rows.push_back({printable(lock.name), lock.order ? std::to_string(*lock.order) : "-",
                  has_term ? printable(lock.term->id) : "-",
                  has_term ? std::string(lock.term_state()) : "-"});
}

std::string runs_table(const core::LockHistory& history, ServerTime now) {
  std::vector<Row> rows{{"STARTED", "TOOK", "RESULT", "HOST", "ID", "PERIOD", "KEY", "TOKEN", "NOTE"}};
  auto gap = history.missed.begin();
  std::size_t missed = 0;
  const auto add_gaps_after = [&](ServerTime time) {
    for (; gap != history.missed.end() && gap->back().time > time; missed += gap++->size())
      add_gap(*gap, rows);
  };
  for (const auto& [run, crashed] : history.runs) {
    add_gaps_after(core::latest_start(run));
    rows.push_back(history_row(run, crashed, now));
  }
  add_gaps_after(ServerTime::min());
  return align(rows) + (missed < core::most_missed
                            ? ""
                            : fmt::format("\nOnly the latest {} missed periods are counted.\n", missed));
}

std::string terms_table(const std::vector<core::PastTerm>& terms, ServerTime now) {
  std::vector<Row> rows{{"ELECTED", "LED FOR", "TERM", "REASON", "HOST", "ID", "TOKEN"}};
  for (const core::PastTerm& term : terms) {
    const auto end = term.state == "going" ? std::optional(now) : term.finished;
    rows.push_back({time_cell(term.started),
                    term.started && end ? format_duration(*end - *term.started) : "-", printable(term.state),
                    cell(term.reason), printable(term.host), term.id != term.host ? printable(term.id) : "-",
                    std::to_string(term.token)});
  }
  return align(rows);
}

std::string evictions_table(const std::vector<core::Eviction>& evictions) {
  std::vector<Row> rows{{"EVICTED", "HOW", "BY", "HOST", "ID", "TOKEN", "NOTE"}};
  for (const core::Eviction& each : evictions) {
    rows.push_back({time_cell(each.time), each.forced ? "forced" : "asked", printable(each.request.by),
                    cell(each.host), cell(each.id != each.host ? each.id : std::nullopt),
                    std::to_string(each.token), cell(each.request.note)});
  }
  return align(rows);
}

std::string join_sections(std::initializer_list<std::string> sections) {
  std::string text;
  for (const std::string& section : sections) text += (text.empty() || section.empty() ? "" : "\n") + section;
  return text;
}

}  // namespace

std::string locks_table(const core::Locks& locks, const core::SessionPlan& session, ServerTime now) {
  std::vector<Row> members{{"LOCK", "STATE", "MODE", "SLOT", "FOR", "EXPIRES", "OWNER", "ID", "HOST", "PID",
                            "USER", "PROGRAM", "TOKEN", "NOTE", "REASON"}};
  std::vector<Row> runs{{"LOCK", "LAST RUN", "RESULT", "BY", "KEY", "LAST SUCCESS"}};
  std::vector<Row> records{{"LOCK", "HIGHEST ORDER", "LAST LEADER", "ITS TERM"}};
  std::string problems;
  for (const auto& [name, lock] : locks) {
    std::size_t place = 0;
    for (const auto& member : lock.members) {
      members.push_back(member_row(lock, member, state_cell(member, member.holds ? 0 : ++place), now));
      add_steps(lock, member, now, members);
    }
    if (lock.members.empty()) {
      Row& row = members.emplace_back(members[0].size(), "-");
      row[0] = printable(name);
      row[1] = lock.refused ? "unknown" : "free";
    }
    for (const auto& entry : lock.aside) members.push_back(member_row(lock, {entry}, "aside", now));
    if (lock.runs.last_run) runs.push_back(run_row(lock, now));
    add_records(lock, records);
    if (lock.term_is_in_the_way())
      problems += fmt::format("election {}: {}\n", quote(name), core::explain_bar(session, name, *lock.term));
    if (lock.refused) problems += lock.refused->message + '\n';
    if (lock.record_problem) problems += *lock.record_problem + '\n';
  }
  return join_sections(
      {locks.empty() ? "No lock is held.\n" : align(members), align(runs), align(records), problems});
}

std::string history_table(const std::string& name, const core::LockHistory& history, ServerTime now) {
  std::string text = join_sections(
      {runs_table(history, now), terms_table(history.terms, now), evictions_table(history.evictions)});
  if (!text.empty()) return text;
  return fmt::format(
      "No run of {} is recorded. Only those with --every, --min-interval, --once or --record are.\n",
      quote(name));
}

std::string findings_table(const std::vector<core::Finding>& findings) {
  std::size_t width = 0;
  for (const core::Finding& each : findings) width = std::max(width, each.name.size());
  std::string text;
  for (const core::Finding& each : findings)
    text +=
        fmt::format("{:<7}  {:<{}}  {}\n", core::verdict_name(each.verdict), each.name, width, each.detail);
  return text;
}

}  // namespace zklock::cli
