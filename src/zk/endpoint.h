// How to reach the ensemble, and as whom.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "core/schema/acl.h"
#include "core/session/servers.h"
#include "os/poller.h"
#include "os/security/sasl.h"
#include "os/security/tls.h"

namespace zklock::zk {

struct Endpoint {
  // Whose password it has, for the digest scheme or for SASL; or nothing.
  std::string password_user() const {
    if (credentials) return credentials->substr(0, credentials->find(':'));
    return sasl && !sasl->kerberos() ? sasl->user : "";
  }

  std::vector<core::Server> servers;
  Duration session_timeout{};
  std::optional<std::string> credentials;  // for the digest scheme
  std::optional<os::SaslIdentity> sasl;
  core::AccessRules access;
  std::optional<os::TlsContext> tls;
};

// All it takes to resume a session.
struct SessionKey {
  std::int64_t id = 0;
  std::array<char, 16> password{};
};

inline Time now() { return Time(os::now()); }

}  // namespace zklock::zk
