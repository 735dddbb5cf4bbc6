#include "core/call/acquisition.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/values.h"
#include "core/call/hints.h"
#include "core/call/namesake.h"
#include "core/lock/succession.h"

namespace zklock::core {
namespace {

using namespace std::chrono_literals;

// However short -w is, ZooKeeper gets this long to say whether the lock is busy.
constexpr Duration time_to_answer = 1s;

// A wait shorter than this shows no live line.
constexpr Duration unnoticed = 200ms;
// Nor does one shorter than this get a hint.
constexpr Duration unremarkable = 1s;

}  // namespace

Acquisition::Acquisition(Step& step, Session& session, Client& zk, const Plan& plan, Neighbours& neighbours,
                         Election* election)
    : step_(step),
      session_(session),
      zk_(zk),
      plan_(plan),
      neighbours_(neighbours),
      election_(election),
      arrival_{RunRecorder(step, zk, plan, call_id(plan.session.seed)), step.now() + plan.schedule.early} {
  const Schedule& schedule = plan.schedule;
  if (schedule.period && !schedule.backfill) period_end_ = since() + (schedule.period->end - schedule.due);
}

void Acquisition::drop_attempt() {
  session_.forget_requests();
  attempt_.reset();
  withdrawing_.reset();
  standing_aside_.reset();
  minding_last_term_.reset();
  reason_aside_.reset();
  last_look_ = nullptr;
}

void Acquisition::start_over() {
  session_.reopen();
  drop_attempt();
}

// The durable tickets of the last attempt go first, or the next would wait behind them.
Task<> Acquisition::withdraw() {
  co_await give_back(zk_, plan_, arrival_.runs.call(), false, {});
  arrival_.stake = Stake::nothing;
  co_return Done{};
}

// Sees that there is an attempt of the right kind.
void Acquisition::renew_attempt() {
  stepped_aside_ &= suspended_;
  const bool stands = (!election_ || election_->may_stand()) && !stepped_aside_;
  const auto reason = election_ ? election_->reason_aside() : std::nullopt;
  if (attempt_ && (attempt_->gone() || attempt_->stands() != stands || reason != reason_aside_)) {
    // Its node goes with the session. A mere onlooker has none.
    attempt_->stands() || reason_aside_ ? start_over() : drop_attempt();
  }
  if (!stands) arrival_.seniority.reset();
  if (!attempt_ && stake() != Stake::nothing && !withdrawing_) withdrawing_.emplace(withdraw());
  if (attempt_ || stake() != Stake::nothing || !step_.wait_until(since()) || !session_.connected()) return;
  attempt_.emplace(step_, session_, zk_, plan_, arrival_, neighbours_, stands);
  reason_aside_ = reason;
  if (reason) standing_aside_.emplace(show_aside(*reason));
  if (election_) minding_last_term_.emplace(election_->last_term().mind());
}

Task<> Acquisition::show_aside(std::string reason) {
  co_await stand_aside(zk_, plan_, arrival_.next_id(), reason);
  if (plan_.info.fences) co_await refuse_namesake(zk_, plan_, neighbours_);
  co_return Done{};
}

std::optional<Outcome> Acquisition::advance() {
  if (election_) election_->health().advance();
  // What keeps a candidate aside may have ended.
  if (attempt_ && !attempt_->stands()) zk_.advance();
  if (standing_aside_ && standing_aside_->outcome()) return standing_aside_->outcome();
  if (election_ && election_->last_term().exit())
    return Outcome{Ending::ran, "", *election_->last_term().exit()};
  renew_attempt();
  if (withdrawing_ && withdrawing_->outcome()) return withdrawing_->outcome();
  if (auto outcome = attempt_ ? pursue() : std::nullopt) return outcome;
  if (auto outcome = hopeless()) return outcome;
  if (auto outcome = out_of_time()) return outcome;
  election_ ? look_on() : tell(known_holder());
  tell_of_outage();
  return std::nullopt;
}

const Entry* Acquisition::known_holder() const {
  return attempt_ && session_.connected() ? attempt_->position().head() : nullptr;
}

std::optional<Outcome> Acquisition::pursue() {
  const bool wait_over = step_.wait_until(std::min(plan_.wait ? since() + *plan_.wait : never, period_end_));
  // The holder to name is the present one, and the lock may even have come free.
  if (wait_over && std::exchange(last_look_, &attempt_->position()) != &attempt_->position())
    attempt_->position().look();
  const auto progress = attempt_->pursue(!suspended_ && (!election_ || election_->may_begin_term()));
  if (auto outcome = attempt_->outcome()) return outcome;
  if (const auto request = attempt_->stop_request()) {
    if (election_) {
      start_over();
      return std::nullopt;
    }
    const char* how =
        request->kind == StopKind::release ? "its place was released" : "evicted from its queue";
    return Outcome{Ending::evicted,
                   fmt::format("cannot take lock {}: {} by {}", quote(attempt_->position().name()), how,
                               printable(request->by))};
  }
  if (progress == Attempt::Progress::ready) return Outcome{Ending::acquired};
  if (progress == Attempt::Progress::gives_way) {
    start_over();
  } else if (progress == Attempt::Progress::turn_has_come && suspended_) {
    // A stopped command would hold the lock and do nothing. It queues again when it is continued.
    stepped_aside_ = true;
    start_over();
  } else if (wait_over && (progress == Attempt::Progress::blocked || stepped_aside_)) {
    const Entry* holder = attempt_->position().head();
    if (stepped_aside_ || (holder != nullptr && !awaits(*holder))) return busy(holder);
  } else if (progress == Attempt::Progress::blocked && !election_ && !hint_ &&
             step_.wait_until(since() + unremarkable)) {
    const Position& position = attempt_->position();
    hint_.emplace(hint_at_mistakes(step_, zk_, plan_, neighbours_, position.name(), position.first()));
  }
  return std::nullopt;
}

// Whether a holder is about to do what ends this call's wait: record a start, or take its owner's hold.
bool Acquisition::awaits(const Entry& holder) const {
  return arrival_.runs.awaits_start_of(holder) || attempt_->position().twin_is_in_turn();
}

Outcome Acquisition::busy(const Entry* holder) const {
  std::string message =
      fmt::format("cannot take lock {}: {}", quote(attempt_->position().name()),
                  holder != nullptr ? "held by " + describe_hold(*holder) : "the job is stopped");
  if (step_.now() >= period_end_) {
    message += ", and this call's period has ended";
  } else if (plan_.wait > 0s) {
    message += ", after waiting " + format_duration(*plan_.wait);
  }
  if (holder != nullptr && holder->marked())
    message += "; to end that hold, run: " + ending_line(plan_.session, attempt_->position().name(), *holder);
  return {Ending::busy, message};
}

std::optional<Outcome> Acquisition::hopeless() {
  if (!session_.servers().hopeless()) {
    hopeless_since_.reset();
    return session_.no_progress();
  }
  // A place in the queue is worth waiting for a mended certificate, but only for as long as it can last.
  hopeless_since_ = hopeless_since_.value_or(step_.now());
  const bool waits_on = (session_.ever_answered() || plan_.has_stood) &&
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
  if (!over && !(impatient && step_.wait_until(since() + time_to_connect()))) return std::nullopt;
  if (const Entry* holder = known_holder();
      holder != nullptr && attempt_->position().standing() > Standing::holds && awaits(*holder)) {
    return busy(holder);
  }
  if (session_.connected() && !session_.awaits_reply() && attempt_ &&
      attempt_->position().standing() == Standing::holds && !attempt_->slot() &&
      plan_.kind.mode == Mode::counted) {
    return Outcome{Ending::busy,
                   fmt::format("cannot take lock {}: no slot is free", quote(plan_.names.front()))};
  }
  if (!over && makes_headway()) return std::nullopt;
  return session_.servers().failure();
}

// An outage at the very start must not cost a call more than one that begins a moment later.
Duration Acquisition::time_to_connect() const {
  Duration limit{};
  if (const auto& period = plan_.schedule.period)
    limit = std::min<Duration>(period->end - plan_.schedule.due, 1h);
  if (plan_.wait) limit = *plan_.wait;
  return plan_.connect_timeout_is_set ? *plan_.connect_timeout : std::max(*plan_.connect_timeout, limit);
}

// --connect-timeout is for silence, and not for many or slow answers.
bool Acquisition::makes_headway() {
  if (!session_.alive() || step_.wait_until(session_.last_reply() + *plan_.connect_timeout)) return false;
  return !session_.connected() || session_.awaits_reply() ||
         (attempt_ && attempt_->position().standing() == Standing::holds);
}

std::string Acquisition::situation(const Entry* holder) const {
  if (!session_.connected()) return "connecting to ZooKeeper";
  if (holder == nullptr || !attempt_->position().standing()) return {};
  return fmt::format("number {} in line for {}, held by {}", attempt_->position().number_in_line(),
                     quote(attempt_->position().name()), describe_hold(*holder));
}

void Acquisition::tell(const Entry* holder) {
  if (plan_.verbose && holder != nullptr && std::exchange(told_holder_, holder->token()) != holder->token()) {
    step_.say(Level::detail, fmt::format("waiting for {}, held by {}", quote(attempt_->position().name()),
                                         describe_hold(*holder)));
  }
  if (!plan_.live_line || !step_.wait_until(since() + unnoticed)) return;
  const auto waited = std::chrono::floor<std::chrono::seconds>(step_.now() - since());
  step_.wait_until(since() + waited + 1s);
  const std::string text = situation(holder);
  if (text.empty()) return;
  const std::string line = fmt::format("waited {}, {}", format_duration(waited), text);
  if (std::exchange(shown_, line) != line) step_.add(Show{line});
}

void Acquisition::look_on() {
  election_->look_on(attempt_ && session_.connected() ? &attempt_->position() : nullptr);
  // Only a candidate's ticket shows that it has led, rather than passed by.
  if (const Entry* head = known_holder();
      head != nullptr && head->info.candidate && !head->in_phase(Phase::standing))
    arrival_.ways_given = 0;
}

// For a call that goes on trying, this is the only sign of a wrong server list.
void Acquisition::tell_of_outage() {
  if (election_ ? session_.connected() : session_.ever_answered()) {
    cut_off_since_.reset();
    outage_told_ = false;
    return;
  }
  if (!election_ && (!plan_.connect_timeout || time_to_connect() == *plan_.connect_timeout)) return;
  cut_off_since_ = cut_off_since_.value_or(step_.now());
  if (step_.wait_until(*cut_off_since_ + (election_ ? 5s : *plan_.connect_timeout)) &&
      !std::exchange(outage_told_, true))
    step_.say(Level::warning, session_.servers().failure().message + "; still trying");
}

void Acquisition::take_down_line() {
  if (!std::exchange(shown_, {}).empty()) step_.add(Show{});
}

}  // namespace zklock::core
