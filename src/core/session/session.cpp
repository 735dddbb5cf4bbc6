#include "core/session/session.h"

#include <fmt/format.h>

#include "base/values.h"

namespace zklock::core {
namespace {

constexpr std::size_t kept_round_trips = 2;

// Far more than an election, or a race with other callers, has been seen to take.
constexpr int most_lost_connections = 10;
constexpr int most_failed_writes = 2000;

Lease::Proof proof_of(const Request& request) {
  if (is<Create>(request) || is<Multi>(request)) return Lease::Proof::write;
  return is<Sync>(request) ? Lease::Proof::sync : Lease::Proof::read;
}

}  // namespace

Session::Session(Step& step, const SessionPlan& plan, Resumes resumes)
    : step_(step),
      asked_timeout_(plan.timeout),
      tells_of_limit_(plan.tells_of_limit),
      resumes_(resumes == Resumes::yes),
      eager_(plan.eager),
      servers_(plan.servers, plan.seed),
      lease_({Time(), plan.timeout}) {}

void Session::inherit(const LeaseSpan& span) {
  lease_ = Lease(span);
  alive_ = answered_ = true;
  last_heard_ = last_reply_ = step_.now();
}

bool Session::connected() const { return is<Up>(state_) && goal_ == Goal::open; }

Session::News Session::handle(const LinkEvent& event) {
  if (const auto* connected = std::get_if<Connected>(&event)) return on_connected(connected->timeout);
  if (is<SessionEnded>(event)) return on_ended();
  if (const auto* reply = std::get_if<Reply>(&event)) on_reply(*reply);
  if (const auto* why = std::get_if<Disconnected>(&event)) return on_disconnected(*why);
  auto* dialing = std::get_if<Dialing>(&state_);
  if (const auto* progress = std::get_if<Progressed>(&event); progress != nullptr && dialing != nullptr) {
    dialing->until = step_.now() + dialing->limit;
    dialing->last = *progress;
  }
  if (!is<Opened>(event) || dialing == nullptr) return News::none;
  dialing->opened = true;
  // After 2T/3 the C client would hang up by itself, and no close would follow.
  dialing->until = std::min(dialing->until, step_.now() + asked_timeout_ / 2);
  eager_ = false;
  return takes_requests() ? News::connected : News::none;
}

Session::News Session::on_disconnected(const Disconnected& why) {
  // A server that demands authentication says so at the first request, and closes the session.
  const bool turned_away = why.fault == Fault::denied && is<Up>(state_) && !answered_;
  const bool was_ahead = is_ahead();
  rest(why);
  if (turned_away || was_ahead) return on_ended();
  // An ensemble that was rebuilt from nothing hangs up on a client that has seen later transactions, and
  // never says "expired". And a handshake that is too slow for us still renews the session, with its tickets.
  if (!alive_ || step_.now() - last_heard_ <= 3 * span().timeout / 2) return News::none;
  step_.say(Level::detail, "giving up the session; if it still exists, it will expire");
  return on_ended();
}

Session::News Session::on_connected(Duration timeout) {
  const Time dialed = std::get<Dialing>(state_).since;
  if (alive_) {
    lease_.resumed(dialed, timeout);
  } else {
    lease_.created(dialed, timeout);
    answered_ = false;
    last_reply_ = dialed;
  }
  step_.say(Level::detail, "connected to {}, with a session timeout of {}{}", servers_.current_name(),
            format_duration(timeout), timeout == asked_timeout_ ? "" : " (the server's limit)");
  if (timeout != asked_timeout_ && std::exchange(tells_of_limit_, false)) {
    step_.say(Level::warning,
              "ZooKeeper grants a session timeout of {}, not {}; ask for that, or change the servers' "
              "{}SessionTimeout",
              format_duration(timeout), format_duration(asked_timeout_),
              timeout < asked_timeout_ ? "max" : "min");
  }
  const bool is_news = goal_ == Goal::open && !is_ahead();
  state_ = Up{step_.now(), pending_.empty() ? never : step_.now() + patience()};
  eager_ = false;
  handshake_ = step_.now() - dialed;
  last_heard_ = step_.now();
  alive_ = true;
  return is_news ? News::connected : News::none;
}

void Session::on_reply(const Reply& reply) {
  if (pending_.empty() || pending_.front().id != reply.id) return;
  const Pending request = std::move(pending_.front());
  pending_.pop_front();
  last_heard_ = last_reply_ = step_.now();
  answered_ = ever_answered_ = true;
  servers_.answered();
  // One that waited behind others can still show that the link is faster than it seemed.
  const Duration took = step_.now() - request.stamp.sent;
  if (request.alone || took < round_trip()) round_trips_.push_back(took);
  if (round_trips_.size() > kept_round_trips) round_trips_.pop_front();
  if (request.proof == Lease::Proof::write && reply.code != Code::ok) ++setbacks_.writes;
  std::get<Up>(state_).answer_by = pending_.empty() ? never : step_.now() + patience();
  lease_.answered(reply.code == Code::ok ? request.proof : Lease::Proof::read, request.stamp, step_.now());
  if (request.callback) request.callback(reply);
}

Session::News Session::on_ended() {
  pending_.clear();
  alive_ = false;
  if (!is<Resting>(state_)) state_ = Resting{step_.now()};
  return goal_ == Goal::open ? News::ended : News::none;
}

void Session::rest(const Disconnected& why) {
  step_.say(Level::detail, "no connection to {}: {}", servers_.current_name(), why.reason);
  if (const auto* up = std::get_if<Up>(&state_)) {
    last_heard_ = step_.now();
    if (last_reply_ >= up->since && step_.now() - up->since > span().timeout / 8) servers_.proved_stable();
  }
  if (is<Up>(state_) || is<Closing>(state_)) {
    setbacks_.since = std::min(setbacks_.since, step_.now());
    setbacks_.reason = fmt::format("{}: {}", servers_.current_name(), why.reason);
    ++setbacks_.connections;
  }
  alive_ &= resumes_;
  servers_.failed(why);
  pending_.clear();
  state_ = Resting{step_.now() + std::min(servers_.pause(), patience())};
}

void Session::send(Request request, Callback callback) {
  if (pending_.empty() && !is_ahead()) std::get<Up>(state_).answer_by = step_.now() + patience();
  pending_.push_back(
      {++last_id_, proof_of(request), lease_.stamp(step_.now()), std::move(callback), pending_.empty()});
  step_.add(Send{last_id_, std::move(request)});
}

void Session::forget_requests() {
  for (Pending& request : pending_) request.callback = nullptr;
}

void Session::reopen() {
  goal_ = Goal::reopen;
  pending_.clear();
}

void Session::close() {
  goal_ = Goal::closed;
  pending_.clear();
  // No lease is left to save, and a close that is hurried to another server starts again there.
  hurry_ = {};
  if (auto* dialing = std::get_if<Dialing>(&state_))
    dialing->until = std::min(dialing->until, step_.now() + std::chrono::milliseconds(500));
}

Session::News Session::advance() {
  News news = News::none;
  if (connected() && pending_.empty()) {
    setbacks_ = {};
    stay_alive();
  }
  if (is<Up>(state_) && goal_ != Goal::open) {
    step_.add(Close{});
    state_ = Closing{step_.now() + patience()};
  }
  if (!closed() && !is<Resting>(state_) && overdue()) {
    step_.add(HangUp{.closes = is_ahead()});
    const auto* dialing = std::get_if<Dialing>(&state_);
    if (dialing != nullptr) servers_.dial_timed_out();
    news = on_disconnected({Fault::network, (dialing != nullptr ? dialing->last : Progressed{}).if_silent});
    // The other parts have had this step already.
    step_.wait_until(step_.now() + Duration(1));
  }
  if (goal_ == Goal::reopen && !alive_) goal_ = Goal::open;
  if (news == News::ended) {
    // Whether another is wanted is for the next step.
    step_.wait_until(step_.now() + Duration(1));
  } else if (!closed() && is<Resting>(state_) && overdue()) {
    dial();
  }
  return news;
}

void Session::dial() {
  Duration limit = servers_.dial_time();
  // Haste is for saving the session. After T without a reply, it would only keep a slow server out.
  if (alive_ && step_.now() - last_reply_ < span().timeout) {
    limit = std::min(limit, patience());
  } else if (hurry_ > step_.now()) {
    limit = std::min(limit, std::max((hurry_ - step_.now()) / 4, patience()));
  }
  // TCP and the handshake take one each.
  limit = std::max(limit, 3 * round_trip());
  state_ = Dialing{step_.now(), limit, step_.now() + limit};
  step_.add(Dial{servers_.current(), alive_, eager_});
  step_.wait_until(step_.now() + limit);
}

// After an eager start, the C client's own pings go by the timeout that was asked for, which may be far
// longer.
void Session::stay_alive() {
  if (step_.wait_until(last_heard_ + span().timeout / 3)) send(Exists{"/"});
}

bool Session::overdue() {
  return step_.wait_until(std::visit(
      Match{[](const Up& up) { return up.answer_by; }, [](const auto& state) { return state.until; }},
      state_));
}

Duration Session::patience() const {
  Duration limit = span().timeout / 6;
  if (hurry_ > step_.now()) limit = std::clamp((hurry_ - step_.now()) / 3, span().timeout / 50, limit);
  // A slow answer is not thrown away for a new connection that is no faster. If none has come yet to tell how
  // slow, the handshake does.
  return std::max({limit, 2 * round_trip(), setbacks_.connections >= 2 ? handshake_ : Duration::zero()});
}

bool Session::seems_cut_off() const {
  const Duration usual = 2 * round_trip() + std::chrono::milliseconds(50);
  return !connected() || (!pending_.empty() && step_.now() - pending_.front().stamp.sent > usual);
}

Duration Session::round_trip() const {
  return round_trips_.empty() ? Duration::zero() : std::ranges::min(round_trips_);
}

std::optional<Outcome> Session::no_progress() const {
  if (setbacks_.writes >= most_failed_writes) {
    return cannot(Ending::unreachable, "work with ZooKeeper",
                  "{} writes have failed, with no end in sight; see what else changes the nodes under --root",
                  setbacks_.writes);
  }
  if (setbacks_.connections < most_lost_connections || step_.now() - setbacks_.since < span().timeout)
    return std::nullopt;
  return cannot(Ending::unreachable, "work with ZooKeeper",
                "{} connections in a row ended before their requests were answered ({}); if it is slow, "
                "raise --session-timeout",
                setbacks_.connections, setbacks_.reason);
}

}  // namespace zklock::core
