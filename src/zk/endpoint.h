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
#include "os/sasl.h"
#include "os/tls.h"

namespace zklock::zk {

struct Endpoint {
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
