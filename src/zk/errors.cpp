#include "zk/errors.h"

#include <fmt/format.h>
#include <zookeeper/zookeeper.h>

namespace zklock::zk {
namespace {

// Servers send these, but the C client has no names for them.
constexpr int unknown_session = -12;
constexpr int request_timeout = -122;
constexpr int quota_exceeded = -125;

core::Reply rejection(std::string reason) {
  return {.code = core::Code::rejected, .text = std::move(reason)};
}
core::Disconnected passing(std::string reason) { return {core::Fault::network, std::move(reason)}; }

}  // namespace

std::variant<core::Reply, core::Disconnected> interpret(int result) {
  switch (result) {
    case ZOK: return core::Reply{};
    case ZNONODE: return core::Reply{.code = core::Code::no_node};
    case ZNODEEXISTS: return core::Reply{.code = core::Code::node_exists};
    case ZBADVERSION: return core::Reply{.code = core::Code::bad_version};
    case ZNOAUTH: return core::Reply{.code = core::Code::denied};

    // The server ends the session after these.
    case ZAUTHFAILED: return core::Disconnected{core::Fault::denied, "it rejects our authentication"};
    case ZSESSIONCLOSEDREQUIRESASLAUTH:
      return core::Disconnected{core::Fault::denied,
                                "it demands authentication (by --sasl, or else --auth-file or --tls-cert)"};

    // Another server, or this one later, may do better. The next handshake tells whether the session lives.
    case ZCONNECTIONLOSS:
    case ZCLOSING: return passing("it hung up");
    case ZSESSIONEXPIRED:
    case ZSESSIONMOVED:
    case unknown_session: return passing("it no longer has our session");
    case ZOPERATIONTIMEOUT:
    case request_timeout: return passing("it let a request time out");
    case ZTHROTTLEDOP: return passing("it is overloaded, and drops requests");
    case ZNOTREADONLY: return passing("it is read-only");
    case ZRUNTIMEINCONSISTENCY:
    case ZNEWCONFIGNOQUORUM:
    case ZRECONFIGINPROGRESS: return passing(zerror(result));

    // The same request would fail in the same way.
    case quota_exceeded:
      return rejection(
          "a quota on that path or above it is used up; raise it, or delete nodes (see listquota)");
    case ZINVALIDACL: return rejection("the ACL is not valid; check --acl");
    case ZNOCHILDRENFOREPHEMERALS: return rejection("its parent is an ephemeral node; choose another path");
    case ZNOTEMPTY:
      return core::Reply{.code = core::Code::not_empty,
                         .text = "it has children that zklock did not put there; delete them"};
    case ZUNIMPLEMENTED: return rejection("the server is too old; zklock needs version 3.5.3 or later");
    case ZEPHEMERALONLOCALSESSION:
      return rejection("the server has only local sessions; set localSessionsUpgradingEnabled");
    default: return rejection(fmt::format("{} (code {})", zerror(result), result));
  }
}

}  // namespace zklock::zk
