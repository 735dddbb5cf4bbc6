#include "core/call/attempt.h"

#include <fmt/format.h>

#include "core/election/namesake.h"
#include "core/election/succession.h"
#include "core/records/home.h"
#include "core/records/order.h"

namespace zklock::core {
namespace {

bool has_passed(const std::optional<Task<>>& vetting) {
  return vetting && vetting->done() && !vetting->outcome();
}

}  // namespace

std::string Arrival::id_of(int attempt) const { return fmt::format("{}{:x}", call, attempt); }

Attempt::Attempt(const Part& call, Hold& hold, RunRecorder& runs, Arrival& arrival, bool stands)
    : Part(call), hold_(hold), runs_(runs), arrival_(arrival), id_(stands ? arrival.next_id() : "") {
  heartbeat_.reconnected();
  if (!stands) return;
  vetting_.emplace(vet());
  vetting_of_hold_.emplace(hold.vet(tickets_));
  preparing_.emplace(prepare());
}

Task<Entry> Attempt::join(const std::string& name) {
  TicketInfo info = plan_.info;
  info.keeps_record = plan_.schedule.keeps_record();
  info.session_timeout = session_.granted();
  if (plan_.supersede && arrival_.first_ticket) info.first_token = arrival_.first_ticket->created_by;
  if (arrival_.seniority) info.first_token = std::exchange(arrival_.seniority, std::nullopt);
  return hold_.join(name, id_, info);
}

Task<> Attempt::delete_stray(std::string path) {
  co_await zk_.remove(path);
  co_return Done{};
}

// A ticket that went with a handshake which was given up stays if that session's close is lost too.
bool Attempt::is_clear_of_strays() {
  const std::string first_id = arrival_.id_of(0);
  if (id_ == first_id || !plan_.session.eager || plan_.is_step()) return true;
  if (const Position& lock = tickets_.first(); !sweeping_ && lock.turn()) {
    const auto stray = std::ranges::find(lock.queue(), first_id, &Ticket::id);
    if (stray != lock.queue().end())
      sweeping_.emplace(delete_stray(plan_.layout.lock(lock.name()) + '/' + stray->node));
  }
  // Not even a skip may come before the first look.
  return sweeping_ ? sweeping_->done() : arrival_.first_ticket || position().turn();
}

// Ends a call that is at odds with the lock's other users, before it has written anything.
Task<> Attempt::vet() {
  const std::function<bool()> admitted = [this] { return position().turn().has_value(); };
  if (plan_.keeps_records()) co_await claim_home(zk_, plan_, admitted);
  if (!plan_.info.fences) co_return Done{};
  co_await zk_.until([this] { return position().queued(); });
  co_return co_await refuse_namesake(zk_, plan_, *this);
}

// What comes between getting the lock and starting the job. It runs beside the wait in the queue.
Task<> Attempt::prepare() {
  const InTurn in_turn = [this] { return ticket_in_turn(); };
  // Right behind the ticket. Its watch tells of any change before the turn comes.
  std::optional<Task<>> first_read;
  if (plan_.schedule.keeps_record()) first_read.emplace(runs_.refresh());
  if (plan_.info.candidate) co_await look_for_better();
  if (gives_way_) co_return Done{};
  if (plan_.info.order) co_await keep_order(zk_, plan_, in_turn);
  ordered_ = true;
  if (first_read) co_await start_unless_needless(std::move(*first_read));
  co_await hold_.take(tickets_, in_turn);
  keeping_.emplace(hold_.keep(tickets_));
  co_return Done{};
}

Task<> Attempt::look_for_better() {
  co_await zk_.until([this] { return position().holds(); });
  const Entry own = tickets_.own();
  const auto better = co_await find_better(zk_, plan_, own, arrival_.ways_given);
  if (!better) co_return Done{};
  step_.say(Level::detail, "giving way to " + describe(*better));
  gives_way_ = true;
  arrival_.seniority = own.seniority();
  ++arrival_.ways_given;
  co_return Done{};
}

const Entry* Attempt::ticket_in_turn() const {
  const bool has_come = may_start_ && has_passed(vetting_of_hold_) && position().holds();
  return has_passed(vetting_) && (has_come || hold_.needs_no_turn(tickets_)) ? &tickets_.own() : nullptr;
}

// The others skip at once. --once waits its turn, so that nobody goes on beside another key's run.
bool Attempt::may_yet_skip() const {
  return plan_.schedule.keeps_record() && ordered_ && !keeping_ &&
         (!plan_.schedule.once || position().holds());
}

Task<> Attempt::start_unless_needless(Task<> first_read) {
  co_await first_read;
  co_await zk_.until([this] { return arrival_.first_ticket && !failure_; });
  // Far back, a waiter follows few changes of the record: each of a herd's would wake all the rest. It then
  // skips when it has moved up.
  int reads_left = plan_.schedule.once ? 0 : 4;
  for (bool recorded = false; !recorded;) {
    co_await zk_.until(
        [&] { return runs_.current() ? may_yet_skip() : reads_left > 0 || position().attentive(); });
    if (!runs_.current()) {
      --reads_left;
      co_await runs_.refresh();
      if (!may_yet_skip()) continue;
    }
    co_await runs_.leave_if_needless(*arrival_.first_ticket, position().holds());
    co_await zk_.until(
        [&] { return !runs_.current() || (ticket_in_turn() != nullptr && hold_.lease_is_fresh()); });
    if (!runs_.current()) continue;
    co_await runs_.leave_if_needless(*arrival_.first_ticket, true);
    recorded = co_await runs_.record_start(tickets_.own(), arrival_.clock_skew);
  }
  co_return Done{};
}

// Its time is running, so the token waits neither for a connection nor for news of the queue.
bool Attempt::has_hold_to_hand_out() const {
  return keeping_ && plan_.purpose == Purpose::acquire && plan_.persist;
}

Attempt::Progress Attempt::pursue(bool may_start) {
  keep();
  if (tickets_.gone()) return Progress::waiting;
  if (!session_.takes_requests()) return has_hold_to_hand_out() ? Progress::ready : Progress::waiting;
  if (!position().queued() || !is_clear_of_strays()) {
    zk_.advance();
    return Progress::waiting;
  }
  if (!arrival_.first_ticket) arrive();
  if (failure_) return Progress::waiting;
  may_start_ = may_start;
  zk_.advance();
  if (gives_way_) return Progress::gives_way;
  if (has_hold_to_hand_out()) return Progress::ready;
  // The lock is not called busy, nor the turn passed up, while the record or the hold may yet end the wait.
  if (may_yet_skip() && !runs_.current() && position().attentive()) return Progress::waiting;
  if (!has_passed(vetting_of_hold_) && position().twin() == nullptr) return Progress::waiting;
  if (hold_.needs_no_turn(tickets_)) return Progress::waiting;
  if (!position().holds()) return position().turn() ? Progress::blocked : Progress::waiting;
  if (!may_start) return Progress::turn_has_come;
  give_up_if_lease_stays_stale();
  return keeping_ && hold_.lease_is_fresh() ? Progress::ready : Progress::waiting;
}

void Attempt::keep() {
  tickets_.advance();
  heartbeat_.advance(hold_.for_heartbeat(tickets_));
}

void Attempt::reconnected() {
  heartbeat_.reconnected();
  tickets_.reconnected();
}

void Attempt::arrive() {
  const Stat& stat = arrival_.first_ticket.emplace(tickets_.own().stat);
  arrival_.clock_skew =
      clock_skew(plan_.schedule, stat.created, began_ - arrival_.since, step_.now() - arrival_.since);
  if (const auto problem = clock_problem(arrival_.clock_skew))
    failure_ = {Ending::misconfigured, fmt::format("cannot run {}: {}", quote(position().name()), *problem)};
}

void Attempt::give_up_if_lease_stays_stale() {
  // On a link that is quick enough, the first or second gives a lease to start on.
  constexpr int most_useless_tries = 8;
  if (hold_.lease_is_fresh()) return stale_since_.reset();
  if (!stale_since_) tries_before_ = heartbeat_.tries();
  stale_since_ = stale_since_.value_or(step_.now());
  if (heartbeat_.tries() - tries_before_ >= most_useless_tries &&
      step_.now() - *stale_since_ >= session_.span().timeout) {
    failure_ = cannot(Ending::unreachable, position().taking(),
                      "ZooKeeper confirms the session too slowly for a timeout of {} (a round trip takes {} "
                      "or more); raise --session-timeout",
                      format_duration(session_.span().timeout), format_duration(session_.round_trip()));
  }
}

std::optional<Outcome> Attempt::outcome() const {
  if (auto outcome = tickets_.outcome()) return outcome;
  for (const auto* task : {&vetting_, &vetting_of_hold_, &preparing_}) {
    if (*task && (*task)->outcome()) return (*task)->outcome();
  }
  return failure_;
}

}  // namespace zklock::core
