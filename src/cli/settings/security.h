// The settings for TLS and credentials, checked and loaded.
#pragma once

#include <string>

#include "cli/settings/settings.h"
#include "zk/endpoint.h"

namespace zklock::cli {

// Naming a TLS file asks for TLS, and a keytab or principal for Kerberos. Only a stronger source can say no
// after that. In the result the two sides agree: what was implied is set, and what was overruled is empty.
Settings with_implications(Settings settings);

// Takes such a result. The root has the chroot in front.
void secure(zk::Endpoint& endpoint, const Settings& settings, const std::string& root);
// For that, once the endpoint has its credentials and TLS. An empty ACL lets nothing be created.
core::Acl read_acl(const Settings& settings, const zk::Endpoint& endpoint);

}  // namespace zklock::cli
