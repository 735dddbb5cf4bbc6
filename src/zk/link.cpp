#include "zk/link.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>

namespace zklock::zk {
namespace {

using core::Fault;

core::Disconnected stranger() { return {Fault::not_zookeeper, "it answers, but is not ZooKeeper"}; }

// ClickHouse Keeper ends a session with its connection, so no lease holds there. It greets as ZooKeeper did
// before 3.4, and gives no password with which to resume.
core::Disconnected imitation() {
  return {Fault::not_zookeeper,
          "it is ClickHouse Keeper, whose sessions cannot carry a lock, or a ZooKeeper that is too old "
          "(zklock needs 3.5.3 or later)"};
}

core::Disconnected turned_away() {
  return {Fault::network,
          "it hung up (it may be at maxClientCnxns for this host, lack a quorum, or want --tls)"};
}

core::Disconnected explain(const os::Tunnel::Breakdown& breakdown) {
  switch (breakdown.kind) {
    case os::Tunnel::Breakdown::Kind::certificate: return {Fault::denied, breakdown.reason};
    case os::Tunnel::Breakdown::Kind::not_tls: return {Fault::not_zookeeper, breakdown.reason};
    default: return {Fault::network, breakdown.reason};
  }
}

int pending_error(int fd) {
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

}  // namespace

void Link::perform(const core::LinkAction& action) {
  if (const auto* request = std::get_if<core::Dial>(&action)) {
    dial(*request);
  } else if (const auto* end = std::get_if<core::HangUp>(&action)) {
    if (end->closes && takes_requests()) abandon();
    hang_up();
    events_.clear();
  } else if (!takes_requests()) {
    // The connection has just ended, and the core is about to hear of it.
  } else if (const auto* send = std::get_if<core::Send>(&action)) {
    cork(true);
    handle_->send(send->id, send->request, access_);
    review();
  } else {
    close();
  }
}

void Link::dial(const core::Dial& dial) {
  if (!dial.resume) {
    handle_.reset();
    key_ = {};
  }
  eager_ = dial.eager && !endpoint_.sasl;
  state_ = Preparing{dial.server, endpoint_.sasl.has_value()};
  if (const auto& identity = endpoint_.sasl) {
    login_.emplace(*identity, endpoint_.servers[dial.server].host, access_.lacks_sasl_id());
    if (identity->kerberos()) events_.emplace_back(core::Progressed{"no answer from the Kerberos KDC"});
  }
  resolver_.refresh(dial.server);
  connect_when_prepared();
}

void Link::connect_when_prepared() {
  const auto [index, awaits_token] = std::get<Preparing>(state_);
  const auto found = awaits_token ? std::nullopt : resolver_.next_address(index);
  if (!found) return;
  if (!*found) return fail({Fault::network, found->problem().reason});
  const core::Server& server = endpoint_.servers[index];
  address_ = **found;
  const std::string address = fmt::format("{}:{}", address_, server.port);
  // One handle serves a whole session: it remembers the last transaction seen, so that a server that lags
  // behind turns us away instead of showing us the past.
  if (!handle_) handle_.emplace(endpoint_, key_, address, events_);
  socket_ = handle_->connect(address);
  if (socket_ < 0) return fail({Fault::network, std::strerror(errno)});
  fcntl(socket_, F_SETFD, FD_CLOEXEC);
  state_ = Connecting{};
  if (tls_) {
    tls_->refresh();
    // The library's descriptor now leads into the tunnel, so it has no way to send a byte in clear.
    auto [inner, outer] = os::socket_pair(SOCK_STREAM | SOCK_NONBLOCK);
    tunnel_.emplace(*tls_, server.host, os::duplicate(socket_), std::move(outer));
    os::replace(socket_, inner);
  }
}

std::vector<int> Link::descriptors() const {
  std::vector<int> open = tunnel_ ? tunnel_->descriptors() : std::vector<int>();
  if (is<Connecting>(state_) || is<LoggingIn>(state_) || is<Up>(state_)) open.push_back(socket_);
  if (login_) open.push_back(login_->descriptor());
  if (abandoned_) open.push_back(abandoned_.get());
  return open;
}

// The library writes each request in two pieces. Held back, those of a whole step go out as one packet.
void Link::cork(bool on) {
  const int value = on ? 1 : 0;
  if (std::exchange(corked_, on) != on && takes_requests() && !tunnel_) {
    setsockopt(socket_, IPPROTO_TCP, TCP_CORK, &value, sizeof value);
  }
}

void Link::close() {
  cork(false);
  // Right after a reconnect, the library still has the credentials and the old watches to send.
  if (handle_->interest().write) handle_->process(false, true);
  const Handle::Interest interest = handle_->interest();
  if (interest.fd < 0 || interest.write) return fail({Fault::network, "it takes no more requests"});
  state_ = RawRequest::close_session(socket_);
  handle_->disconnect();
}

void Link::abandon() {
  close();
  if (!is<RawRequest>(state_)) return;
  if (tunnel_) tunnel_->pump();
  abandoned_ = os::duplicate(tunnel_ ? tunnel_->descriptors().front() : std::get<RawRequest>(state_).fd());
}

void Link::prepare(os::Poller& poller) {
  cork(false);
  if (is<Connecting>(state_) || is<Up>(state_)) {
    const Handle::Interest interest = handle_->interest();
    poller.watch(interest.fd, interest.write ? POLLIN | POLLOUT : POLLIN);
    poller.wake_at(os::now() + interest.timeout);
    review();
  }
  if (const auto* closing = std::get_if<RawRequest>(&state_)) closing->prepare(poller);
  if (login_) login_->prepare(poller);
  if (tunnel_) tunnel_->prepare(poller);
  resolver_.prepare(poller);
  if (!events_.empty()) poller.wake_at({});
}

std::vector<core::LinkEvent> Link::collect(const os::Poller& poller) {
  resolver_.collect();
  if (tunnel_) {
    const bool was_established = tunnel_->established();
    tunnel_->pump();
    if (tunnel_->established() && !was_established) events_.emplace_back(core::Progressed{});
  }
  if (auto* closing = std::get_if<RawRequest>(&state_)) {
    const auto answer = closing->answer();
    if (answer && answer->result == 0) end_session();
    if (answer && answer->result != 0) fail({Fault::network, "it hung up"});
  } else if (is<Connecting>(state_) || is<Up>(state_)) {
    exchange(poller.events(socket_));
  } else {
    log_in();
    if (is<Preparing>(state_)) connect_when_prepared();
  }
  for (core::LinkEvent& event : events_) {
    auto* reply = std::get_if<core::Reply>(&event);
    if (reply != nullptr && reply->code == core::Code::denied) reply->text = core::explain_denial(identity());
  }
  return std::exchange(events_, {});
}

core::Identity Link::identity() const {
  return {endpoint_.credentials ? endpoint_.password_user() : "", sasl_id_, tls_ ? tls_->subject() : ""};
}

void Link::log_in() {
  if (!login_) return;
  std::visit(Match{
                 [](const Login::Nothing&) {},
                 [this](const Login::Ready&) {
                   std::get<Preparing>(state_).awaits_token = false;
                   events_.emplace_back(core::Progressed{});
                 },
                 [this](const core::Progressed& progress) { events_.emplace_back(progress); },
                 [this](const Login::Accepted& accepted) {
                   sasl_id_ = accepted.id;
                   access_.set_sasl_id(sasl_id_);
                   come_up();
                 },
                 [this](const core::Disconnected& why) { fail(why); },
             },
             login_->advance());
}

void Link::exchange(short events) {
  const bool readable = (events & (POLLIN | POLLHUP | POLLERR)) != 0;
  auto* connecting = std::get_if<Connecting>(&state_);
  if (connecting != nullptr && readable && !connecting->vetted) {
    if (connecting->opened && drop_early_reply(socket_)) return;
    connecting->vetted = true;
    if (handle_->state() == Handle::State::connecting && (events & POLLERR) != 0) {
      const int error = pending_error(socket_);
      return fail(error == ECONNRESET || error == EPIPE
                      ? turned_away()
                      : core::Disconnected{Fault::network, std::strerror(error)});
    }
    const Greeting greeting = peek_at_greeting(socket_);
    if (greeting != Greeting::plausible)
      return fail(greeting == Greeting::outdated ? imitation() : stranger());
  }
  handle_->process(readable, (events & POLLOUT) != 0);
  review();
  if (eager_) open_early();
}

// Once the library has written the handshake, and not read any of the answer.
void Link::open_early() {
  auto* connecting = std::get_if<Connecting>(&state_);
  if (connecting == nullptr || connecting->vetted || handle_->state() != Handle::State::greeting) return;
  if (tunnel_ && !tunnel_->established()) return;
  eager_ = false;
  connecting->opened = true;
  handle_->go_ahead();
  events_.emplace_back(core::Opened{});
}

// A failed send closes the socket without any event, so the state is looked at after every call.
void Link::review() {
  switch (handle_->state()) {
    case Handle::State::expired: return end_session();
    case Handle::State::auth_failed:
      fail({Fault::denied, "it rejects digest authentication"});
      return handle_.reset();
    case Handle::State::down:
      if (const auto& why = handle_->spoiled(); why && is<Up>(state_)) return fail(*why);
      if (is<Up>(state_) || tunnel_) return fail({Fault::network, "it hung up"});
      return fail(turned_away());
    case Handle::State::connected: break;
    default: return;
  }
  if (const auto& why = handle_->spoiled()) return fail(*why);
  if (is<Up>(state_)) return;
  if (handle_->timeout() <= Duration::zero() || handle_->key().id == 0) {
    fail(stranger());
    return handle_.reset();
  }
  if (handle_->key().password == SessionKey{}.password) {
    fail(imitation());
    return handle_.reset();
  }
  if (!login_) return come_up();
  state_ = LoggingIn{};
  login_->begin(socket_);
  events_.emplace_back(core::Progressed{});
}

void Link::come_up() {
  login_.reset();
  key_ = handle_->key();
  state_ = Up{};
  events_.emplace_back(core::Connected{handle_->timeout()});
}

void Link::fail(core::Disconnected why) {
  if (tunnel_ && tunnel_->breakdown() && why.fault != Fault::denied) why = explain(*tunnel_->breakdown());
  hang_up();
  events_.emplace_back(std::move(why));
}

void Link::end_session() {
  state_ = Idle{};
  login_.reset();
  tunnel_.reset();
  handle_.reset();
  key_ = {};
  events_.emplace_back(core::SessionEnded{});
}

void Link::hang_up() {
  if (handle_) handle_->disconnect();
  login_.reset();
  tunnel_.reset();
  state_ = Idle{};
}

}  // namespace zklock::zk
