#include "core/waiter.h"

#include <fmt/core.h>

#include "core/doubts.h"
#include "core/text.h"
#include "core/values.h"

namespace zklock::core {
namespace {

using namespace std::chrono_literals;

// However short -w is, ZooKeeper gets this long to say whether the lock is busy.
constexpr Duration time_to_answer = 1s;

// A wait shorter than this shows no live line.
constexpr Duration unnoticed = 200ms;
// Nor does one shorter than this raise doubts.
constexpr Duration unremarkable = 1s;

}  // namespace

Waiter::Waiter(Agenda& agenda, Session& session, const Plan& plan, std::optional<Claim>& claim,
               std::optional<Campaign>& campaign)
    : agenda_(agenda),
      session_(session),
      plan_(plan),
      claim_(claim),
      campaign_(campaign),
      since_(agenda.now()),
      arrival_{fmt::format("{:016x}", plan.session.seed)} {}

void Waiter::session_ended() {
  agenda_.say(Level::detail, "the session has expired; queueing again");
  claim_.reset();
  last_look_ = nullptr;
}

void Waiter::start_over() {
  session_.reopen();
  claim_.reset();
  last_look_ = nullptr;
}

bool Waiter::wants_ticket() {
  stepped_aside_ &= suspended_;
  return (!campaign_ || campaign_->may_stand()) && !stepped_aside_;
}

Waiter::Verdict Waiter::advance() {
  if (campaign_) campaign_->check_health();
  const bool stands = wants_ticket();
  if (claim_ && claim_->stands() && (claim_->gone() || !stands)) start_over();
  // An onlooker has nothing to give back, but its requests must not be answered into its successor.
  if (claim_ && !claim_->stands() && stands) {
    session_.forget_requests();
    claim_.reset();
    last_look_ = nullptr;
  }
  if (!claim_ && session_.connected()) claim_.emplace(agenda_, session_, plan_, arrival_, stands);
  if (claim_) {
    if (Verdict verdict = pursue(); !is<Pending>(verdict)) return verdict;
  }
  if (auto failure = hopeless()) return *failure;
  if (auto failure = out_of_time()) return *failure;
  campaign_ ? tell_role(known_holder()) : tell(known_holder());
  return Pending{};
}

const Entry* Waiter::known_holder() const {
  return claim_ && session_.connected() ? claim_->place().head() : nullptr;
}

Waiter::Verdict Waiter::pursue() {
  const bool wait_over = plan_.wait && agenda_.due(since_ + *plan_.wait);
  // The holder to name is the present one, and the lock may even have come free.
  if (wait_over && std::exchange(last_look_, &claim_->place()) != &claim_->place()) claim_->place().look();
  const auto progress = claim_->pursue(!suspended_ && !(campaign_ && campaign_->following()));
  if (auto failure = claim_->failure()) return *failure;
  if (const auto request = claim_->stop_request()) {
    if (campaign_) {
      start_over();
      return Pending{};
    }
    return Failure{Ending::evicted, fmt::format("cannot take lock {}: evicted from its queue by {}",
                                                quote(claim_->place().name()), printable(request->by))};
  }
  if (progress == Claim::Progress::ready) return Granted{};
  if (progress == Claim::Progress::turn_has_come && suspended_) {
    // A stopped command would hold the lock and do nothing. It queues again when it is continued.
    stepped_aside_ = true;
    start_over();
  } else if (wait_over && (progress == Claim::Progress::blocked || stepped_aside_)) {
    const Entry* holder = claim_->place().head();
    if (stepped_aside_ || (holder != nullptr && !claim_->awaits_start_of(*holder))) return busy(holder);
  } else if (progress == Claim::Progress::blocked && !campaign_ && !doubted_ &&
             agenda_.due(since_ + unremarkable)) {
    doubted_ = true;
    voice_doubts(agenda_, plan_, claim_->place());
  }
  return Pending{};
}

Failure Waiter::busy(const Entry* holder) const {
  std::string message =
      fmt::format("cannot take lock {}: {}", quote(claim_->place().name()),
                  holder != nullptr ? "held by " + describe(*holder) : "the job is stopped");
  if (*plan_.wait > 0s) message += ", after waiting " + format_duration(*plan_.wait);
  return {Ending::busy, message};
}

std::optional<Failure> Waiter::hopeless() {
  if (!session_.rotation().hopeless()) {
    hopeless_since_.reset();
    return session_.futility();
  }
  // A place in the queue is worth waiting for a mended certificate, but only for as long as it can last.
  hopeless_since_ = hopeless_since_.value_or(agenda_.now());
  const bool waits_on = (session_.ever_answered() || plan_.has_stood) &&
                        (campaign_ || !agenda_.due(*hopeless_since_ + session_.span().timeout));
  return waits_on ? std::nullopt : std::optional(session_.rotation().failure());
}

std::optional<Failure> Waiter::out_of_time() {
  Time limit = never;
  const bool nonblock = plan_.wait == 0s;
  if (plan_.connect_timeout && (!session_.ever_answered() || nonblock))
    limit = since_ + *plan_.connect_timeout;
  if (plan_.wait && !nonblock) {
    const Duration allowed =
        session_.connected() ? *plan_.wait + time_to_answer : std::max(*plan_.wait, time_to_answer);
    limit = std::min(limit, since_ + allowed);
  }
  if (!agenda_.due(limit)) return std::nullopt;
  if (const Entry* holder = known_holder();
      holder != nullptr && claim_->place().standing() > Standing::holds && claim_->awaits_start_of(*holder)) {
    return busy(holder);
  }
  if (session_.connected() && !session_.awaits_reply() && claim_ &&
      claim_->place().standing() == Standing::holds && !claim_->slot() && plan_.kind.mode == Mode::counted) {
    return Failure{Ending::busy,
                   fmt::format("cannot take lock {}: no slot is free", quote(plan_.names.front()))};
  }
  return session_.rotation().failure();
}

std::string Waiter::situation(const Entry* holder) const {
  if (!session_.connected()) return "connecting to ZooKeeper";
  if (holder == nullptr || !claim_->place().standing()) return {};
  return fmt::format("number {} in line for {}, held by {}", claim_->place().position(),
                     quote(claim_->place().name()), describe(*holder));
}

void Waiter::tell(const Entry* holder) {
  if (plan_.verbose && holder != nullptr && std::exchange(told_holder_, holder->token()) != holder->token()) {
    agenda_.say(Level::detail,
                fmt::format("waiting for {}, held by {}", quote(claim_->place().name()), describe(*holder)));
  }
  if (!plan_.live_line || !agenda_.due(since_ + unnoticed)) return;
  const auto waited = std::chrono::floor<std::chrono::seconds>(agenda_.now() - since_);
  agenda_.due(since_ + waited + 1s);
  const std::string text = situation(holder);
  if (text.empty()) return;
  const std::string line = fmt::format("waited {}, {}", format_duration(waited), text);
  if (std::exchange(shown_, line) != line) agenda_.add(Show{line});
}

void Waiter::tell_role(const Entry* leader) {
  campaign_->follow(leader);
  if (session_.connected()) {
    cut_off_since_.reset();
    outage_told_ = false;
  } else {
    // A candidate never gives up, so this is the only sign of a wrong server list.
    cut_off_since_ = cut_off_since_.value_or(agenda_.now());
    if (agenda_.due(*cut_off_since_ + 5s) && !std::exchange(outage_told_, true)) {
      agenda_.say(Level::warning, session_.rotation().failure().message + "; still trying");
    }
    return campaign_->announce("connecting to ZooKeeper", false);
  }
  const std::string leads = leader != nullptr ? "; " + describe(*leader) + " leads" : "";
  if (claim_ && claim_->stands()) {
    if (leader != nullptr) campaign_->announce("standby" + leads);
  } else if (!campaign_->health_unknown()) {
    campaign_->announce((campaign_->unhealthy() ? "unhealthy" : "backing off") + leads);
  }
}

void Waiter::leave() {
  if (!std::exchange(shown_, {}).empty()) agenda_.add(Show{});
}

}  // namespace zklock::core
