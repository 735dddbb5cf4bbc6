#include "core/call/acquisition.h"

#include <fmt/format.h>

#include "core/election/namesake.h"
#include "core/election/succession.h"

namespace zklock::core {
namespace {

using namespace std::chrono_literals;

// However short -w is, ZooKeeper gets this long to say whether the lock is busy.
constexpr Duration time_to_answer = 1s;

}  // namespace

Acquisition::Acquisition(const Part& call, Hold& hold, RunRecorder& runs, Election* election)
    : Part(call),
      hold_(hold),
      runs_(runs),
      election_(election),
      arrival_{hold.id(), step_.now() + plan_.schedule.early} {
  session_.open_at(since());
  const Schedule& schedule = plan_.schedule;
  if (schedule.period && !schedule.backfill) period_end_ = since() + (schedule.period->end - schedule.due);
}

void Acquisition::drop_attempt() {
  session_.forget_requests();
  attempt_.reset();
  withdrawing_.reset();
  showing_aside_.reset();
  minding_last_term_.reset();
  reason_aside_.reset();
  last_look_ = nullptr;
}

void Acquisition::start_over() {
  session_.reopen();
  drop_attempt();
}

// Sees that there is an attempt of the right kind.
void Acquisition::renew_attempt() {
  stepped_aside_ &= suspended_;
  const bool stands = (!election_ || election_->may_stand()) && !stepped_aside_;
  const auto reason = election_ ? election_->reason_aside() : std::nullopt;
  if (attempt_ && (attempt_->tickets().gone() || attempt_->stands() != stands || reason != reason_aside_)) {
    // Its node goes with the session. A mere onlooker has none.
    if (attempt_->stands() || reason_aside_) session_.reopen();
    drop_attempt();
  }
  if (!stands) arrival_.seniority.reset();
  if (!attempt_ && hold_.stake() != Stake::nothing && !withdrawing_) withdrawing_.emplace(hold_.withdraw());
  if (attempt_ || hold_.stake() != Stake::nothing || !session_.takes_requests()) return;
  attempt_.emplace(static_cast<const Part&>(*this), hold_, runs_, arrival_, stands);
  reason_aside_ = reason;
  if (reason) showing_aside_.emplace(show_aside(*reason));
  if (election_) minding_last_term_.emplace(election_->last_term().mind());
}

Task<> Acquisition::show_aside(std::string reason) {
  co_await stand_aside(zk_, plan_, arrival_.next_id(), reason);
  if (plan_.info.fences) co_await refuse_namesake(zk_, plan_, *this);
  co_return Done{};
}

std::optional<Outcome> Acquisition::advance() {
  if (election_) election_->health().advance();
  // What keeps a candidate aside may have ended.
  if (attempt_ && !attempt_->stands()) zk_.advance();
  if (showing_aside_ && showing_aside_->outcome()) return showing_aside_->outcome();
  if (election_ && election_->last_term().exit())
    return Outcome{Ending::ran, "", *election_->last_term().exit()};
  renew_attempt();
  if (withdrawing_ && withdrawing_->outcome()) return withdrawing_->outcome();
  if (auto outcome = attempt_ ? pursue() : std::nullopt) return outcome;
  if (auto outcome = hopeless()) return outcome;
  if (auto outcome = out_of_time()) return outcome;
  if (election_) look_on();
  if (!election_)
    commentary_.tell_of_queue(known_position() != nullptr ? &attempt_->tickets().last() : nullptr);
  commentary_.tell_of_outage();
  return std::nullopt;
}

std::optional<Outcome> Acquisition::pursue() {
  const bool wait_over = step_.wait_until(std::min(plan_.wait ? since() + *plan_.wait : never, period_end_));
  // The holder to name is the present one, and the lock may even have come free.
  if (wait_over && std::exchange(last_look_, &position()) != &position()) attempt_->tickets().last().look();
  const auto progress = attempt_->pursue(!suspended_ && (!election_ || election_->may_begin_term()));
  if (auto outcome = attempt_->outcome()) return outcome;
  if (const auto request = attempt_->tickets().stop_request()) {
    if (election_) {
      start_over();
      return std::nullopt;
    }
    return cannot(Ending::evicted, position().taking(), "its place was {}", describe(*request));
  }
  if (progress == Attempt::Progress::ready) return Outcome{Ending::acquired};
  if (progress == Attempt::Progress::gives_way) {
    start_over();
  } else if (progress == Attempt::Progress::turn_has_come && suspended_) {
    // A stopped command would hold the lock and do nothing. It queues again when it is continued.
    stepped_aside_ = true;
    start_over();
  } else if (wait_over && (progress == Attempt::Progress::blocked || stepped_aside_)) {
    const Entry* holder = position().head();
    if (stepped_aside_ || (holder != nullptr && !awaits(*holder))) return busy(holder);
  } else if (progress == Attempt::Progress::blocked && !election_) {
    commentary_.hint(position());
  }
  return std::nullopt;
}

// Whether a holder is about to do what ends this call's wait: record a start, or take its owner's hold.
bool Acquisition::awaits(const Entry& holder) const {
  return runs_.awaits_start_of(holder) || position().twin_is_in_turn();
}

Outcome Acquisition::busy(const Entry* holder) const {
  std::string message =
      fmt::format("cannot take lock {}: {}", quote(position().name()),
                  holder != nullptr ? "held by " + describe_hold(*holder) : "the job is stopped");
  if (step_.now() >= period_end_) {
    message += ", and this call's period has ended";
  } else if (plan_.wait > 0s) {
    message += ", after waiting " + format_duration(*plan_.wait);
  }
  if (holder != nullptr && holder->marked())
    message += "; to end that hold, run: " + ending_line(plan_.session, position().name(), *holder);
  return {Ending::busy, message};
}

std::optional<Outcome> Acquisition::hopeless() {
  if (!session_.servers().hopeless()) {
    hopeless_since_.reset();
    return session_.no_progress();
  }
  // A place in the queue is worth waiting for a mended certificate, but only for as long as it can last.
  hopeless_since_ = hopeless_since_.value_or(step_.now());
  const bool waits_on = (session_.ever_answered() || (election_ && election_->has_stood())) &&
                        (election_ || !step_.wait_until(*hopeless_since_ + session_.span().timeout));
  return waits_on ? std::nullopt : std::optional(session_.servers().failure());
}

std::optional<Outcome> Acquisition::out_of_time() {
  Time limit = never;
  const bool nonblock = plan_.wait == 0s;
  if (plan_.wait && !nonblock) {
    const Duration allowed =
        session_.connected() ? *plan_.wait + time_to_answer : std::max(*plan_.wait, time_to_answer);
    limit = since() + allowed;
  }
  // From the end of its period on, a call is like one with --nonblock.
  if (period_end_ != never)
    limit = std::min(limit, period_end_ + plan_.connect_timeout.value_or(time_to_answer));
  const bool over = step_.wait_until(limit);
  const bool impatient = plan_.connect_timeout && (!session_.ever_answered() || nonblock);
  if (!over && !(impatient && step_.wait_until(since() + plan_.time_to_connect()))) return std::nullopt;
  if (const Entry* holder = known_holder();
      holder != nullptr && position().turn() > Turn::now && awaits(*holder)) {
    return busy(holder);
  }
  if (session_.connected() && !session_.awaits_reply() && attempt_ && position().holds() &&
      !attempt_->tickets().slot && plan_.kind.mode == Mode::counted) {
    return cannot(Ending::busy, plan_.taking(), "no slot is free");
  }
  if (!over && makes_headway()) return std::nullopt;
  return session_.servers().failure();
}

// --connect-timeout is for silence, and not for many or slow answers.
bool Acquisition::makes_headway() {
  if (!session_.alive() || step_.wait_until(session_.last_reply() + *plan_.connect_timeout)) return false;
  return !session_.connected() || session_.awaits_reply() || (attempt_ && position().holds());
}

void Acquisition::look_on() {
  election_->look_on(known_position());
  // Only a candidate's ticket shows that it has led, rather than passed by.
  if (const Entry* head = known_holder();
      head != nullptr && head->info.candidate && !head->in_phase(Phase::standing))
    arrival_.ways_given = 0;
}

}  // namespace zklock::core
