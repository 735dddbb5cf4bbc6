// The part of ZooKeeper's protocol that the core speaks, as plain values.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "base/time.h"

namespace zklock::core {

enum class NodeKind { persistent, container, ephemeral, ticket, durable_ticket };
inline bool is_ticket(NodeKind kind) { return kind == NodeKind::ticket || kind == NodeKind::durable_ticket; }
inline constexpr std::int32_t any_version = -1;

struct Create {
  std::string path;
  std::string data;
  NodeKind kind = NodeKind::persistent;
};
struct Delete {
  std::string path;
  std::int32_t version = any_version;
};
struct Set {
  std::string path;
  std::string data;
  std::int32_t version = any_version;
};
struct Check {
  std::string path;
  std::int32_t version = any_version;
};
// One transaction. The C client cannot create a container in one, nor return a created node's stat.
struct Multi {
  std::vector<std::variant<Create, Delete, Set, Check>> steps;
};
struct Get {
  std::string path;
  bool watch = false;
};
// Unlike Get and List, it leaves its watch on a missing node too.
struct Exists {
  std::string path;
  bool watch = false;
};
struct List {
  std::string path;
  bool watch = false;
};
// The reply has it in words, and its entries in place of children.
struct GetAcl {
  std::string path;
};
struct Sync {};
using Request = std::variant<Create, Multi, Get, Exists, List, GetAcl, Sync>;
using RequestId = std::uint64_t;

struct Stat {
  std::int64_t created_by = 0;  // czxid
  ServerTime created;
  ServerTime modified;
  std::int32_t version = 0;
  std::int64_t modified_by = 0;  // mzxid
  std::int32_t children = 0;
};

enum class Code { ok, no_node, node_exists, bad_version, not_empty, denied, rejected, unanswered };

// What the core asks of the link to ZooKeeper.
struct Dial {
  std::size_t server = 0;
  bool resume = false;  // else any earlier session is forgotten
  bool eager = false;   // Opened is wanted, if the link can
};
// Nothing more is heard from that connection.
struct HangUp {
  bool closes = false;  // first it sends the close of whatever session the server may yet open
};
struct Send {
  RequestId id = 0;
  Request request;
};
struct Close {};  // ends the session, and with it every ephemeral node
using LinkAction = std::variant<Dial, HangUp, Send, Close>;

// What the link tells the core.
struct Opened {};  // the handshake is on its way, and requests can go right behind it
struct Connected {
  Duration timeout{};  // as granted
};
// One of the exchanges that open a connection is over, and the next gets as long again.
struct Progressed {
  std::string if_silent = "no answer";  // the reason, should that one take too long
};
enum class Fault { network, not_zookeeper, denied };
// Requests still unanswered get no reply, and may or may not have taken effect.
struct Disconnected {
  Fault fault = Fault::network;
  std::string reason;
};
struct SessionEnded {};  // closed by us or expired; the connection is gone too
struct Reply {
  RequestId id = 0;
  Code code = Code::ok;
  std::string text;  // the data read, the path created, or what there is to say of a refusal
  Stat stat;
  std::vector<std::string> children;
  bool repeated = false;  // the request was sent before, on a connection that was lost
};
// A watch fired, and is used up.
struct Changed {
  std::string path;
  bool deleted = false;
};
using LinkEvent = std::variant<Progressed, Opened, Connected, Disconnected, SessionEnded, Reply, Changed>;

}  // namespace zklock::core
