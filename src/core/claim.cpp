#include "core/claim.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "core/values.h"

namespace zklock::core {
namespace {

// On a link that is quick enough, the first or second gives a lease to start on.
constexpr int most_useless_tries = 8;

}  // namespace

Claim::Claim(Agenda& agenda, Session& session, const Plan& plan, Arrival& arrival, bool stands)
    : agenda_(agenda),
      session_(session),
      plan_(plan),
      arrival_(arrival),
      // A ticket of an expired session can linger for a moment, and must not pass for this claim's.
      id_(stands ? fmt::format("{}{:x}", arrival.call, arrival.attempts++) : ""),
      order_(plan.names),
      heartbeat_(agenda, session) {
  std::ranges::sort(order_, {}, [&](const auto& name) { return plan.layout.lock(name); });
  if (!plan.slots.empty() && plan.kind.mode == Mode::counted) slot_.emplace(session, plan);
  if (plan.schedule.keeps_record()) journal_.emplace(agenda, session, plan, arrival);
  if (plan.purpose == Purpose::acquire) receipt_.emplace(session, plan);
  heartbeat_.reconnected();
  join_next();
}

void Claim::join_next() {
  TicketInfo info = plan_.info;
  info.keeps_record = plan_.schedule.keeps_record();
  info.session_timeout = std::chrono::ceil<std::chrono::milliseconds>(session_.span().timeout);
  if (plan_.supersede && arrival_.first_ticket) info.first_token = arrival_.first_ticket->created_by;
  places_.emplace_back(session_, plan_, order_[places_.size()], id_, info);
  queued_at_.reset();
}

void Claim::reconnected() {
  heartbeat_.reconnected();
  for (Place& each : places_) each.reconnected();
  if (slot_) slot_->reconnected();
  if (journal_) journal_->reconnected();
  if (receipt_) receipt_->reconnected();
}

void Claim::changed(const Changed& change) {
  for (Place& each : places_) each.changed(change);
  if (slot_) slot_->changed(change);
  if (journal_) journal_->changed(change);
}

Claim::Progress Claim::pursue(bool may_start) {
  const bool holds = advance_places();
  beat();
  if (!session_.connected() || !place().queued() || gone()) return Progress::waiting;
  if (!arrival_.first_ticket) arrival_.first_ticket = place().own().stat;
  if (!run_is_needed(holds)) return Progress::waiting;
  if (!holds) return place().standing() ? Progress::blocked : Progress::waiting;
  return may_start ? finish() : Progress::turn_has_come;
}

bool Claim::advance_places() {
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const bool last = i + 1 == places_.size();
    if (last && place().queued()) queued_at_ = queued_at_.value_or(agenda_.now());
    if (last && place().standing() == Standing::holds) place().record_wait(agenda_.now() - *queued_at_);
    places_[i].advance();
    if (last && i + 1 < order_.size() && place().standing() == Standing::holds) {
      place().settle();
      join_next();
    }
  }
  return place().standing() == Standing::holds;
}

bool Claim::run_is_needed(bool holds) {
  // --min-interval skips at once. --once waits its turn, so that nobody goes on beside another key's run.
  if (!journal_ || (plan_.schedule.once && !holds)) return true;
  const auto verdict = journal_->judge();
  if (verdict == Journal::Verdict::skip) {
    verdict_ = {Ending::skipped,
                fmt::format("skipping {}: {}", quote(place().name()), journal_->reason_to_skip())};
  }
  return verdict == Journal::Verdict::run;
}

Claim::Progress Claim::finish() {
  if (slot_) slot_->advance(place());
  const bool ready = lease_is_usable() && (!slot_ || slot_->taken()) &&
                     (!journal_ || journal_->record_start(place())) &&
                     (!receipt_ || receipt_->issue(place().own().token()));
  return ready ? Progress::ready : Progress::waiting;
}

bool Claim::lease_is_usable() {
  if (agenda_.now() <= session_.span().fresh_until(session_.round_trip())) {
    stale_.reset();
    return true;
  }
  stale_ = stale_.value_or(Stale{agenda_.now(), heartbeat_.tries()});
  if (heartbeat_.tries() - stale_->tries >= most_useless_tries &&
      agenda_.now() - stale_->since >= session_.span().timeout) {
    verdict_ = {
        Ending::unreachable,
        fmt::format("cannot take lock {}: ZooKeeper confirms the session too slowly for a timeout of {} "
                    "(a round trip takes {} or more); raise --session-timeout",
                    quote(place().name()), format_duration(session_.span().timeout),
                    format_duration(session_.round_trip()))};
  }
  return false;
}

void Claim::keep() {
  for (Place& each : places_) each.advance();
  beat();
}

void Claim::beat() {
  std::vector<std::string> tickets;
  if (place().near() && !gone()) {
    for (const Place& each : places_) {
      if (each.queued()) tickets.push_back(each.ticket_path());
    }
  }
  heartbeat_.advance(tickets);
}

bool Claim::gone() const { return std::ranges::any_of(places_, &Place::gone); }

std::optional<StopRequest> Claim::stop_request() const {
  for (const Place& each : places_) {
    if (each.queued() && each.own().info.stop) return each.own().info.stop;
  }
  return std::nullopt;
}

std::optional<Failure> Claim::failure() const {
  for (const Place& each : places_) {
    if (each.failure()) return each.failure();
  }
  if (slot_ && slot_->failure()) return slot_->failure();
  if (journal_ && journal_->failure()) return journal_->failure();
  if (receipt_ && receipt_->failure()) return receipt_->failure();
  return verdict_;
}

Token Claim::token(const std::string& name) const {
  return std::ranges::find(places_, name, &Place::name)->own().token();
}

}  // namespace zklock::core
