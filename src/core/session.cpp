#include "core/session.h"

#include <fmt/core.h>

#include "core/result.h"
#include "core/values.h"

namespace zklock::core {
namespace {

Lease::Proof proof_of(const Request& request) {
  if (is<Create>(request) || is<Multi>(request)) return Lease::Proof::write;
  return is<Sync>(request) ? Lease::Proof::sync : Lease::Proof::read;
}

}  // namespace

Session::Session(Agenda& agenda, const SessionPlan& plan)
    : agenda_(agenda),
      asked_timeout_(plan.timeout),
      rotation_(plan.servers, plan.seed),
      lease_({Time(), plan.timeout}) {}

void Session::inherit(const LeaseSpan& span) {
  lease_ = Lease(span);
  alive_ = true;
  last_heard_ = agenda_.now();
}

bool Session::connected() const { return is<Up>(state_) && goal_ == Goal::open; }

Session::News Session::handle(const LinkEvent& event) {
  if (const auto* connected = std::get_if<Connected>(&event)) return on_connected(connected->timeout);
  if (is<SessionEnded>(event)) return on_ended();
  if (const auto* reply = std::get_if<Reply>(&event)) on_reply(*reply);
  if (const auto* why = std::get_if<Disconnected>(&event)) {
    rest(*why);
    // An ensemble that was rebuilt from nothing hangs up on a client that has seen later transactions, and
    // never says "expired". After this long the session is not worth more tries.
    if (alive_ && agenda_.now() - last_heard_ > 4 * span().timeout) {
      agenda_.say(Level::detail, "giving up the session; if it still exists, it will expire");
      return on_ended();
    }
  }
  return News::none;
}

Session::News Session::on_connected(Duration timeout) {
  const Time dialed = std::get<Dialing>(state_).since;
  if (alive_) {
    lease_.resumed(dialed, timeout);
  } else {
    lease_.created(dialed, timeout);
  }
  agenda_.say(Level::detail, fmt::format("connected to {}, with a session timeout of {}{}",
                                         rotation_.current_name(), format_duration(timeout),
                                         timeout == asked_timeout_ ? "" : " (the server's limit)"));
  rotation_.connected();
  state_ = Up{agenda_.now(), never};
  last_heard_ = agenda_.now();
  alive_ = true;
  ever_connected_ = true;
  return goal_ == Goal::open ? News::connected : News::none;
}

void Session::on_reply(const Reply& reply) {
  if (pending_.empty() || pending_.front().id != reply.id) return;
  const Pending request = std::move(pending_.front());
  pending_.pop_front();
  last_heard_ = agenda_.now();
  std::get<Up>(state_).answer_by = pending_.empty() ? never : agenda_.now() + patience();
  lease_.answered(reply.code == Code::ok ? request.proof : Lease::Proof::read, request.stamp, agenda_.now());
  if (request.callback) request.callback(reply);
}

Session::News Session::on_ended() {
  pending_.clear();
  alive_ = false;
  state_ = Resting{agenda_.now()};
  return goal_ == Goal::open ? News::ended : News::none;
}

void Session::rest(const Disconnected& why) {
  agenda_.say(Level::detail, fmt::format("no connection to {}: {}", rotation_.current_name(), why.reason));
  if (const auto* up = std::get_if<Up>(&state_)) {
    last_heard_ = agenda_.now();
    if (agenda_.now() - up->since > span().timeout / 8) rotation_.proved_stable();
  }
  rotation_.failed(why);
  pending_.clear();
  state_ = Resting{agenda_.now() + std::min(rotation_.pause(), patience())};
}

void Session::send(Request request, Callback callback) {
  if (pending_.empty()) std::get<Up>(state_).answer_by = agenda_.now() + patience();
  pending_.push_back({++last_id_, proof_of(request), lease_.stamp(agenda_.now()), std::move(callback)});
  agenda_.add(Send{last_id_, std::move(request)});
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
}

void Session::advance() {
  if (goal_ == Goal::reopen && !alive_) goal_ = Goal::open;
  if (closed()) return;
  if (is<Up>(state_) && goal_ != Goal::open) {
    agenda_.add(Close{});
    state_ = Closing{agenda_.now() + patience()};
  }
  if (!is<Resting>(state_) && overdue()) {
    agenda_.add(HangUp{});
    rest({Fault::network, "no answer"});
  }
  if (is<Resting>(state_) && overdue()) dial();
}

void Session::dial() {
  const Duration limit = alive_ ? std::min(rotation_.dial_time(), patience()) : rotation_.dial_time();
  state_ = Dialing{agenda_.now(), agenda_.now() + limit};
  agenda_.add(Dial{rotation_.current(), alive_});
  agenda_.due(agenda_.now() + limit);
}

bool Session::overdue() {
  return agenda_.due(std::visit(
      Match{[](const Up& up) { return up.answer_by; }, [](const auto& state) { return state.until; }},
      state_));
}

Duration Session::patience() const {
  const Duration usual = span().timeout / 6;
  if (hurry_ <= agenda_.now() || hurry_ == never) return usual;
  return std::clamp((hurry_ - agenda_.now()) / 3, span().timeout / 50, usual);
}

}  // namespace zklock::core
