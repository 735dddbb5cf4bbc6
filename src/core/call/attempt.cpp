#include "core/call/attempt.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/values.h"
#include "core/call/namesake.h"
#include "core/lock/home.h"
#include "core/lock/order.h"
#include "core/lock/receipt.h"
#include "core/lock/slot.h"
#include "core/lock/succession.h"

namespace zklock::core {

std::string Arrival::next_id() { return fmt::format("{}{:x}", runs.call(), attempts++); }

Attempt::Attempt(Step& step, Session& session, Client& zk, const Plan& plan, Arrival& arrival,
                 Neighbours& neighbours, bool stands)
    : step_(step),
      session_(session),
      zk_(zk),
      plan_(plan),
      arrival_(arrival),
      id_(stands ? arrival.next_id() : ""),
      order_(plan.names),
      heartbeat_(step, session) {
  std::ranges::sort(order_, {}, [&](const auto& name) { return plan.layout.lock(name); });
  if (plan.persist) durable_.emplace(step, session, zk, plan, positions_, arrival.stale_writes);
  if (plan.persist && stands) arrival.stake = Stake::place;
  heartbeat_.reconnected();
  join_next();
  if (!stands) return;
  vetting_.emplace(vet(neighbours));
  if (!clear_of_losses_) hearing_of_losses_.emplace(hear_of_losses());
  preparing_.emplace(prepare());
}

// Ends a call that is at odds with the lock's other users, before it has written anything.
Task<> Attempt::vet(Neighbours& neighbours) {
  const std::function<bool()> admitted = [this] { return position().standing().has_value(); };
  if (plan_.keeps_records()) co_await claim_home(zk_, plan_, admitted);
  if (plan_.info.fences) {
    co_await zk_.until([this] { return position().queued(); });
    co_await refuse_namesake(zk_, plan_, neighbours);
  }
  vetted_ = true;
  co_return Done{};
}

// With no ticket of its owner ahead, none can come to hold before this one, and any receipt is of a lost
// hold.
Task<> Attempt::hear_of_losses() {
  const std::string& name = plan_.names.front();
  const auto early = co_await find_receipts(zk_, plan_.layout, name, std::nullopt, plan_.owner, true);
  bool lost = !early.empty();
  co_await zk_.until([this] { return position().standing() && position().twin() == nullptr; });
  if (!zk_.watching(plan_.layout.receipts(name))) {
    const auto present = co_await find_receipts(zk_, plan_.layout, name, std::nullopt, plan_.owner);
    lost = !present.empty();
  }
  if (lost) co_return unacknowledged_loss(plan_);
  clear_of_losses_ = true;
  co_return Done{};
}

// For --force, and only once its turn has come.
Task<> Attempt::forget_losses(Token before) {
  const std::string& name = plan_.names.front();
  const std::string limit = plan_.layout.receipt(name, before);
  const auto receipts = co_await find_receipts(zk_, plan_.layout, name, std::nullopt, plan_.owner);
  for (const std::string& path : receipts) {
    if (path < limit) co_await remove_receipt(zk_, name, path);
  }
  co_return Done{};
}

// What comes between getting the lock and starting the job. It runs beside the wait in the queue.
Task<> Attempt::prepare() {
  const std::string& name = plan_.names.front();
  // Right behind the ticket. Its watch tells of any change before the turn comes.
  std::optional<Task<>> first_read;
  if (plan_.schedule.keeps_record()) first_read.emplace(arrival_.runs.refresh());
  if (plan_.info.candidate) co_await look_for_better();
  if (gives_way_) co_return Done{};
  if (plan_.info.order) co_await enter_order();
  if (first_read) co_await start_unless_needless(std::move(*first_read));
  if (plan_.persist) {
    co_await hold_durably();
  } else {
    co_await zk_.until([this] { return in_turn(); });
    if (plan_.kind.mode == Mode::counted)
      slot_ = co_await take_slot(zk_, plan_, position().queue(), position().own());
    if (plan_.purpose == Purpose::acquire) {
      co_await zk_.until([this] { return holds() && lease_is_fresh(); });
      const Task<> pruning = prune_receipts(zk_, plan_.layout, name);
      co_await leave_receipt(zk_, plan_.layout, name, token(name));
    }
  }
  prepared_ = true;
  co_return Done{};
}

Task<> Attempt::look_for_better() {
  co_await zk_.until([this] { return holds(); });
  const Entry own = position().own();
  const auto better = co_await find_better(zk_, plan_, own, arrival_.ways_given);
  if (!better) co_return Done{};
  step_.say(Level::detail, "giving way to " + describe(*better));
  gives_way_ = true;
  arrival_.seniority = own.seniority();
  ++arrival_.ways_given;
  co_return Done{};
}

Task<> Attempt::enter_order() {
  const std::function<const Entry*()> holder = [this] { return ticket_in_turn(); };
  co_await keep_order(zk_, plan_, holder);
  ordered_ = true;
  co_return Done{};
}

Task<> Attempt::hold_durably() {
  bool forgets = plan_.owner && plan_.schedule.force;
  for (bool held = false; !held;) {
    co_await zk_.until([this] { return !stop_request() && ticket_in_turn() != nullptr; });
    const Entry* hold = durable_->owners_hold();
    if (std::exchange(forgets, false)) {
      co_await forget_losses((hold != nullptr ? *hold : position().own()).token());
    } else if (hold != nullptr) {
      held = co_await durable_->adopt(*hold);
    } else {
      // It may have been let in for its owner's hold, which has ended since.
      if (plan_.info.order && plan_.owner) co_await enter_order();
      arrival_.stake = Stake::hold;
      co_await durable_->begin();
      held = true;
    }
  }
  slot_ = durable_->slot();
  co_return Done{};
}

const Entry* Attempt::ticket_in_turn() const {
  const bool ready = in_turn() || (vetted_ && durable_ && durable_->owners_hold() != nullptr);
  return ready ? &position().own() : nullptr;
}

// The others skip at once. --once waits its turn, so that nobody goes on beside another key's run.
bool Attempt::may_yet_skip() const {
  return plan_.schedule.keeps_record() && ordered_ && !prepared_ && (!plan_.schedule.once || holds());
}

Task<> Attempt::start_unless_needless(Task<> first_read) {
  RunRecorder& runs = arrival_.runs;
  co_await first_read;
  co_await zk_.until([this] { return arrival_.first_ticket && !failure_; });
  // Far back, a waiter follows few changes of the record: each of a herd's would wake all the rest. It then
  // skips when it has moved up.
  int reads_left = plan_.schedule.once ? 0 : 4;
  for (bool recorded = false; !recorded;) {
    co_await zk_.until(
        [&] { return runs.current() ? may_yet_skip() : reads_left > 0 || position().attentive(); });
    if (!runs.current()) {
      --reads_left;
      co_await runs.refresh();
      if (!may_yet_skip()) continue;
    }
    co_await runs.leave_if_needless(*arrival_.first_ticket, holds());
    co_await zk_.until([&] { return !runs.current() || (in_turn() && lease_is_fresh()); });
    if (!runs.current()) continue;
    co_await runs.leave_if_needless(*arrival_.first_ticket, true);
    recorded = co_await runs.record_start(position().own(), arrival_.clock_skew);
  }
  co_return Done{};
}

void Attempt::join_next() {
  TicketInfo info = plan_.info;
  info.keeps_record = plan_.schedule.keeps_record();
  info.session_timeout = std::chrono::ceil<std::chrono::milliseconds>(session_.span().timeout);
  if (plan_.supersede && arrival_.first_ticket) info.first_token = arrival_.first_ticket->created_by;
  if (stands() && arrival_.seniority) info.first_token = std::exchange(arrival_.seniority, std::nullopt);
  auto follows =
      plan_.purpose == Purpose::lead || plan_.verbose ? Position::Follows::head : Position::Follows::blockers;
  if (plan_.live_line) follows = Position::Follows::queue;
  positions_.emplace_back(step_, session_, zk_, plan_, order_[positions_.size()], id_, info, follows);
  queued_at_.reset();
}

void Attempt::reconnected() {
  heartbeat_.reconnected();
  for (Position& each : positions_) each.reconnected();
}

void Attempt::changed(const Changed& change) {
  for (Position& each : positions_) each.changed(change);
}

Attempt::Progress Attempt::pursue(bool may_start) {
  advance_positions();
  beat();
  if (!session_.connected() || gone()) return Progress::waiting;
  if (!position().queued()) {
    zk_.advance();
    return Progress::waiting;
  }
  if (!arrival_.first_ticket) arrive();
  if (failure_) return Progress::waiting;
  may_start_ = may_start;
  zk_.advance();
  // A task that has been held up by another that has ended just now.
  if (may_start_ && !prepared_) zk_.advance();
  if (gives_way_) return Progress::gives_way;
  // The lock is not called busy, nor the turn passed up, while the record may yet show a reason to skip.
  if (may_yet_skip() && !arrival_.runs.current() && position().attentive()) return Progress::waiting;
  if (durable_ && durable_->adopted()) return prepared_ ? Progress::ready : Progress::waiting;
  if (!clear_of_losses_ && position().twin() == nullptr) return Progress::waiting;
  if (durable_ && durable_->owners_hold() != nullptr) return Progress::waiting;
  if (!holds()) return position().standing() ? Progress::blocked : Progress::waiting;
  if (!may_start) return Progress::turn_has_come;
  give_up_if_lease_stays_stale();
  return prepared_ && lease_is_fresh() ? Progress::ready : Progress::waiting;
}

void Attempt::arrive() {
  const Stat& stat = arrival_.first_ticket.emplace(position().own().stat);
  arrival_.clock_skew =
      clock_skew(plan_.schedule, stat.created, began_ - arrival_.since, step_.now() - arrival_.since);
  if (const auto problem = clock_problem(arrival_.clock_skew))
    failure_ = {Ending::misconfigured, fmt::format("cannot run {}: {}", quote(position().name()), *problem)};
}

void Attempt::advance_positions() {
  for (std::size_t i = 0; i < positions_.size(); ++i) {
    const bool last = i + 1 == positions_.size();
    if (last && position().queued()) queued_at_ = queued_at_.value_or(step_.now());
    positions_[i].advance();
    if (last && holds()) position().record_wait(step_.now() - *queued_at_);
    if (last && i + 1 < order_.size() && holds()) {
      position().settle();
      join_next();
    }
  }
}

bool Attempt::holds() const { return position().standing() == Standing::holds; }

bool Attempt::in_turn() const { return may_start_ && vetted_ && clear_of_losses_ && holds(); }

bool Attempt::lease_is_fresh() const {
  // A durable hold gets its lease from its mark, which comes last.
  return (durable_ && !prepared_) || step_.now() <= lease().fresh_until(session_.round_trip());
}

void Attempt::give_up_if_lease_stays_stale() {
  // On a link that is quick enough, the first or second gives a lease to start on.
  constexpr int most_useless_tries = 8;
  if (lease_is_fresh()) return stale_since_.reset();
  if (!stale_since_) tries_before_ = heartbeat_.tries();
  stale_since_ = stale_since_.value_or(step_.now());
  if (heartbeat_.tries() - tries_before_ >= most_useless_tries &&
      step_.now() - *stale_since_ >= session_.span().timeout) {
    failure_ = {
        Ending::unreachable,
        fmt::format("cannot take lock {}: ZooKeeper confirms the session too slowly for a timeout of {} "
                    "(a round trip takes {} or more); raise --session-timeout",
                    quote(position().name()), format_duration(session_.span().timeout),
                    format_duration(session_.round_trip()))};
  }
}

void Attempt::keep() {
  for (Position& each : positions_) each.advance();
  beat();
}

void Attempt::beat() {
  std::vector<std::string> tickets;
  if (position().near() && !gone() && !durable_) {
    for (const Position& each : positions_) {
      if (each.queued()) tickets.push_back(each.own().path);
    }
  }
  heartbeat_.advance(tickets);
}

bool Attempt::gone() const { return std::ranges::any_of(positions_, &Position::gone); }

std::optional<StopRequest> Attempt::stop_request() const {
  for (const Position& each : positions_) {
    if (each.queued() && each.own().info.stop) return each.own().info.stop;
  }
  return durable_ ? durable_->asked_to_stop() : std::nullopt;
}

std::optional<Outcome> Attempt::outcome() const {
  for (const Position& each : positions_) {
    if (auto outcome = each.outcome()) return outcome;
  }
  for (const auto* task : {&vetting_, &hearing_of_losses_, &preparing_}) {
    if (*task && (*task)->outcome()) return (*task)->outcome();
  }
  return failure_;
}

std::vector<Entry> Attempt::tickets() const {
  if (!std::ranges::all_of(positions_, &Position::queued)) return {};
  std::vector<Entry> tickets;
  for (const Position& each : positions_) tickets.push_back(each.own());
  return tickets;
}

Token Attempt::token(const std::string& name) const {
  if (durable_ && durable_->adopted()) return durable_->adopted()->token();
  return std::ranges::find(positions_, name, &Position::name)->own().token();
}

}  // namespace zklock::core
