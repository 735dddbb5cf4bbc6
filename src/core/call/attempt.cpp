#include "core/call/attempt.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/values.h"

namespace zklock::core {
namespace {

// On a link that is quick enough, the first or second gives a lease to start on.
constexpr int most_useless_tries = 8;

}  // namespace

Attempt::Attempt(Step& step, Session& session, const Plan& plan, Arrival& arrival, bool stands)
    : step_(step),
      session_(session),
      plan_(plan),
      arrival_(arrival),
      // A ticket of an expired session can linger for a moment, and must not pass for this claim's.
      id_(stands ? fmt::format("{}{:x}", arrival.call, arrival.attempts++) : ""),
      order_(plan.names),
      heartbeat_(step, session) {
  std::ranges::sort(order_, {}, [&](const auto& name) { return plan.layout.lock(name); });
  if (!plan.slots.empty() && plan.kind.mode == Mode::counted) slot_.emplace(session, plan);
  if (plan.schedule.keeps_record()) journal_.emplace(step, session, plan, arrival);
  if (plan.purpose == Purpose::acquire) receipt_.emplace(session, plan);
  heartbeat_.reconnected();
  join_next();
}

void Attempt::join_next() {
  TicketInfo info = plan_.info;
  info.keeps_record = plan_.schedule.keeps_record();
  info.session_timeout = std::chrono::ceil<std::chrono::milliseconds>(session_.span().timeout);
  if (plan_.supersede && arrival_.first_ticket) info.first_token = arrival_.first_ticket->created_by;
  positions_.emplace_back(session_, plan_, order_[positions_.size()], id_, info);
  queued_at_.reset();
}

void Attempt::reconnected() {
  heartbeat_.reconnected();
  for (Position& each : positions_) each.reconnected();
  if (slot_) slot_->reconnected();
  if (journal_) journal_->reconnected();
  if (receipt_) receipt_->reconnected();
}

void Attempt::changed(const Changed& change) {
  for (Position& each : positions_) each.changed(change);
  if (slot_) slot_->changed(change);
  if (journal_) journal_->changed(change);
}

Attempt::Progress Attempt::pursue(bool may_start) {
  const bool holds = advance_positions();
  beat();
  if (!session_.connected() || !position().queued() || gone()) return Progress::waiting;
  if (!arrival_.first_ticket) arrival_.first_ticket = position().own().stat;
  if (!run_is_needed(holds)) return Progress::waiting;
  if (!holds) return position().standing() ? Progress::blocked : Progress::waiting;
  return may_start ? finish() : Progress::turn_has_come;
}

bool Attempt::advance_positions() {
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    const bool last = i + 1 == positions_.size();
    if (last && position().queued()) queued_at_ = queued_at_.value_or(step_.now());
    if (last && position().standing() == Standing::holds) position().record_wait(step_.now() - *queued_at_);
    positions_[i].advance();
    if (last && i + 1 < order_.size() && position().standing() == Standing::holds) {
      position().settle();
      join_next();
    }
  }
  return position().standing() == Standing::holds;
}

bool Attempt::run_is_needed(bool holds) {
  // --min-interval skips at once. --once waits its turn, so that nobody goes on beside another key's run.
  if (!journal_ || (plan_.schedule.once && !holds)) return true;
  const auto verdict = journal_->judge();
  if (verdict == Journal::Verdict::skip) {
    verdict_ = {Ending::skipped,
                fmt::format("skipping {}: {}", quote(position().name()), journal_->reason_to_skip())};
  }
  return verdict == Journal::Verdict::run;
}

Attempt::Progress Attempt::finish() {
  if (slot_) slot_->advance(position());
  const bool ready = lease_is_usable() && (!slot_ || slot_->taken()) &&
                     (!journal_ || journal_->record_start(position())) &&
                     (!receipt_ || receipt_->issue(position().own().token()));
  return ready ? Progress::ready : Progress::waiting;
}

bool Attempt::lease_is_usable() {
  if (step_.now() <= session_.span().fresh_until(session_.round_trip())) {
    stale_.reset();
    return true;
  }
  stale_ = stale_.value_or(Stale{step_.now(), heartbeat_.tries()});
  if (heartbeat_.tries() - stale_->tries >= most_useless_tries &&
      step_.now() - stale_->since >= session_.span().timeout) {
    verdict_ = {
        Ending::unreachable,
        fmt::format("cannot take lock {}: ZooKeeper confirms the session too slowly for a timeout of {} "
                    "(a round trip takes {} or more); raise --session-timeout",
                    quote(position().name()), format_duration(session_.span().timeout),
                    format_duration(session_.round_trip()))};
  }
  return false;
}

void Attempt::keep() {
  for (Position& each : positions_) each.advance();
  beat();
}

void Attempt::beat() {
  std::vector<std::string> tickets;
  if (position().near() && !gone()) {
    for (const Position& each : positions_) {
      if (each.queued()) tickets.push_back(each.ticket_path());
    }
  }
  heartbeat_.advance(tickets);
}

bool Attempt::gone() const { return std::ranges::any_of(positions_, &Position::gone); }

std::optional<StopRequest> Attempt::stop_request() const {
  for (const Position& each : positions_) {
    if (each.queued() && each.own().info.stop) return each.own().info.stop;
  }
  return std::nullopt;
}

std::optional<Failure> Attempt::failure() const {
  for (const Position& each : positions_) {
    if (each.failure()) return each.failure();
  }
  if (slot_ && slot_->failure()) return slot_->failure();
  if (journal_ && journal_->failure()) return journal_->failure();
  if (receipt_ && receipt_->failure()) return receipt_->failure();
  return verdict_;
}

Token Attempt::token(const std::string& name) const {
  return std::ranges::find(positions_, name, &Position::name)->own().token();
}

}  // namespace zklock::core
