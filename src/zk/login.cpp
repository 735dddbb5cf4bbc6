#include "zk/login.h"

#include <fmt/format.h>

#include "zk/errors.h"

namespace zklock::zk {
namespace {

using core::Fault;
using Kind = os::SaslClient::Step::Kind;

// For DIGEST-MD5 every server has this name.
constexpr const char* digest_host = "zk-sasl-md5";

core::Disconnected denial(std::string reason) { return {Fault::denied, std::move(reason)}; }

}  // namespace

Login::Login(const os::SaslIdentity& identity, const std::string& host, bool asks_for_id)
    : kerberos_(identity.kerberos()),
      asks_for_id_(asks_for_id),
      client_(std::make_shared<os::SaslClient>(identity, kerberos_ ? host : digest_host)) {
  work_out("");
}

void Login::work_out(std::string challenge) {
  work_.emplace([client = client_, challenge = std::move(challenge)] { return client->step(challenge); });
}

void Login::begin(int socket) {
  socket_ = socket;
  request_ = RawRequest::sasl(socket_, step_.text);
}

void Login::prepare(os::Poller& poller) const {
  if (work_) poller.watch(work_->fd());
  if (request_) request_->prepare(poller);
}

Login::News Login::advance() {
  if (auto step = work_ ? work_->take() : std::nullopt) return on_step(std::move(*step));
  if (const auto answer = request_ ? request_->answer() : std::nullopt) return on_answer(*answer);
  return Nothing{};
}

Login::News Login::on_step(Step step) {
  work_.reset();
  step_ = std::move(step);
  if (step_.kind == Kind::failed) return denial(step_.text);
  if (step_.kind == Kind::kdc_away) return core::Disconnected{Fault::network, step_.text};
  if (socket_ < 0) return Ready{};
  // With DIGEST-MD5 the server has the last word.
  if (step_.kind == Kind::last && step_.text.empty()) return accept();
  request_ = RawRequest::sasl(socket_, step_.text);
  return core::Progressed{};
}

Login::News Login::accept() {
  if (!asks_for_id_) return Accepted{client_->user()};
  accepted_ = true;
  request_ = RawRequest::who_am_i(socket_);
  return core::Progressed{};
}

Login::News Login::on_answer(const RawRequest::Answer& answer) {
  request_.reset();
  const bool first = ++answers_ == 1;
  if (!answer.result) return core::Disconnected{Fault::network, "it hung up during SASL"};
  const auto meaning = interpret(*answer.result);
  if (const auto* why = std::get_if<core::Disconnected>(&meaning);
      why != nullptr && why->fault == Fault::network)
    return *why;
  const bool ok = *answer.result == 0;
  if (accepted_) {
    if (const auto id = ok ? own_sasl_id(answer.body) : std::nullopt) return Accepted{*id};
    return denial(
        "it does not tell its name for us, as none before version 3.7 does, so --acl must: sasl:NAME:cdrwa");
  }
  if (ok && step_.kind == Kind::last) return accept();
  if (const auto token = ok ? sasl_token(answer.body) : std::nullopt) {
    work_out(*token);
    return Nothing{};
  }
  // No token and no error is also how a server with allowSaslFailedClients refuses.
  if (ok && first)
    return denial(fmt::format("it does not offer SASL with {}", kerberos_ ? "Kerberos" : "DIGEST-MD5"));
  if (kerberos_) return denial("it rejects our Kerberos ticket, or wants --sasl digest-md5");
  return denial(first ? "it rejects DIGEST-MD5, and may want --sasl gssapi"
                      : "it rejects the user or the password");
}

}  // namespace zklock::zk
