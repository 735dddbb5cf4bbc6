#include "os/security/sasl.h"

#include <fmt/format.h>
#include <sasl/sasl.h>

#include <array>
#include <stdexcept>

#include "base/text.h"
#include "os/library.h"
#include "os/lookup.h"
#include "os/security/kerberos.h"

namespace zklock::os {
namespace {

using Kind = SaslClient::Step::Kind;

Library cyrus() { return {ZKLOCK_SASL_LIBRARY, "SASL", "libsasl2-modules"}; }

#define CYRUS(function) ZKLOCK_LOAD(cyrus(), function)

const char* mechanism_name(const SaslIdentity& identity) {
  return identity.kerberos() ? "GSSAPI" : "DIGEST-MD5";
}

// The default is syslog.
int log_nothing() { return SASL_OK; }

// One that has no function is asked for as a prompt.
constexpr std::array<sasl_callback_t, 5> callbacks{{{SASL_CB_LOG, log_nothing, nullptr},
                                                    {SASL_CB_AUTHNAME, nullptr, nullptr},
                                                    {SASL_CB_PASS, nullptr, nullptr},
                                                    {SASL_CB_USER, nullptr, nullptr},
                                                    {SASL_CB_LIST_END, nullptr, nullptr}}};

void answer(sasl_interact_t* prompts, const SaslIdentity& identity) {
  for (; prompts != nullptr && prompts->id != SASL_CB_LIST_END; ++prompts) {
    // The library takes null for no answer.
    static const std::string empty;
    std::string_view text = empty;
    if (prompts->id == SASL_CB_AUTHNAME) text = identity.user;
    if (prompts->id == SASL_CB_PASS) text = identity.password;
    prompts->result = text.data();
    prompts->len = static_cast<unsigned>(text.size());
  }
}

// Cyrus passes on no code of Kerberos's, only its words. Those are English, as zklock sets no locale.
SaslClient::Step failure(std::string_view what, std::string_view reason) {
  if (const auto wrapped = reason.find(" (", reason.find("GSSAPI Error"));
      wrapped != std::string_view::npos) {
    reason = reason.substr(wrapped + 2, reason.size() - wrapped - 3);
  }
  const bool away = reason.find("Cannot contact any KDC") != std::string_view::npos;
  return {away ? Kind::kdc_away : Kind::failed, printable(fmt::format("{} ({})", what, reason))};
}

std::string want_of_ticket(const SaslIdentity& identity) {
  const std::string whose = identity.user.empty() ? "" : " for " + quote(identity.user);
  if (identity.keytab.empty())
    return fmt::format("there is no Kerberos ticket{}, from kinit or a --keytab", whose);
  return fmt::format("the keytab {} gets no Kerberos ticket{}", quote(identity.keytab), whose);
}

}  // namespace

void load_sasl(const SaslIdentity& identity) {
  CYRUS(sasl_client_init)(callbacks.data());
  if (identity.kerberos()) load_kerberos();
  for (const char** each = CYRUS(sasl_global_listmech)(); each != nullptr && *each != nullptr; ++each) {
    if (std::string_view(*each) == mechanism_name(identity)) return;
  }
  throw std::runtime_error(
      fmt::format("cannot use SASL: its module for {} is missing; install libsasl2-modules{}",
                  mechanism_name(identity), identity.kerberos() ? "-gssapi-mit" : ""));
}

SaslClient::Step SaslClient::step(const std::string& challenge) {
  // A holder must be able to reconnect while DNS is silent. Cyrus looks up this host's name, to no purpose,
  // and Kerberos the server's; but a ticket for that name as it was given, or a KDC at a known address, needs
  // neither.
  {
    const WithoutNameServers offline;
    if (connection_) return converse(&challenge);
    Step first = start();
    if (first.kind == Kind::goes_on || first.kind == Kind::last || !identity_.kerberos()) return first;
  }
  return start();
}

std::string SaslClient::user() const {
  const void* name = nullptr;
  const bool known =
      CYRUS(sasl_getprop)(connection_.get(), SASL_USERNAME, &name) == SASL_OK && name != nullptr;
  return known && identity_.kerberos() ? static_cast<const char*>(name) : identity_.user;
}

SaslClient::Step SaslClient::start() {
  sasl_conn_t* connection = nullptr;
  const int result = CYRUS(sasl_client_new)(identity_.service.c_str(), host_.c_str(), nullptr, nullptr,
                                            nullptr, 0, &connection);
  if (result != SASL_OK)
    return failure("SASL does not start", CYRUS(sasl_errstring)(result, nullptr, nullptr));
  connection_ = {connection, [](sasl_conn_t* used) { CYRUS(sasl_dispose)(&used); }};
  // No security layer: what follows the exchange is not ours to wrap.
  const sasl_security_properties_t properties{.security_flags = SASL_SEC_MUTUAL_AUTH};
  CYRUS(sasl_setprop)(connection, SASL_SEC_PROPS, &properties);
  if (identity_.kerberos()) {
    const auto credentials = kerberos_credentials(identity_.keytab, identity_.user);
    if (!credentials) return failure(want_of_ticket(identity_), credentials.problem().reason);
    credentials_ = *credentials;
    CYRUS(sasl_setprop)(connection, SASL_GSS_CREDS, credentials_.get());
  }
  return converse(nullptr);
}

SaslClient::Step SaslClient::converse(const std::string* challenge) {
  sasl_interact_t* prompts = nullptr;
  const char* response = nullptr;
  unsigned size = 0;
  int result = SASL_INTERACT;
  while (result == SASL_INTERACT) {
    answer(prompts, identity_);
    result = challenge == nullptr ? CYRUS(sasl_client_start)(connection_.get(), mechanism_name(identity_),
                                                             &prompts, &response, &size, nullptr)
                                  : CYRUS(sasl_client_step)(connection_.get(), challenge->data(),
                                                            static_cast<unsigned>(challenge->size()),
                                                            &prompts, &response, &size);
  }
  if (result == SASL_OK || result == SASL_CONTINUE)
    return {result == SASL_OK ? Kind::last : Kind::goes_on, {response, size}};
  const bool own_ticket = challenge == nullptr && identity_.kerberos();
  return failure(own_ticket ? "Kerberos gives no ticket for it by this name and --sasl-service"
                            : "its SASL challenge is no good",
                 CYRUS(sasl_errdetail)(connection_.get()));
}

}  // namespace zklock::os
