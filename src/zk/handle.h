// The C client's handle, made predictable. It knows one address at a time and connects only when told to;
// requests go in and replies come out as the core's values. docs/client.md lists the hazards behind this.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/machine/protocol.h"
#include "zk/endpoint.h"

struct _zhandle;  // NOLINT(bugprone-reserved-identifier): the library's own name

namespace zklock::zk {

class Handle {
 public:
  enum class State { down, connecting, greeting, connected, expired, auth_failed };

  struct Interest {
    int fd = -1;
    bool write = false;
    Duration timeout{};
  };

  // Replies and fired watches are appended to `events`. Nothing is sent before connect().
  Handle(const Endpoint& endpoint, const SessionKey& key, const std::string& address,
         std::vector<core::LinkEvent>& events);
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  // Leaves the session alone.
  ~Handle();

  // Starts a TCP connection, and returns its socket before anything is written to it; or -1, with errno.
  int connect(const std::string& address);
  // Drops the connection and all that was queued on it, unheard.
  void disconnect();

  void send(core::RequestId id, const core::Request& request, const core::AccessRules& access);
  Interest interest();
  void process(bool readable, bool writable);

  State state() const;
  Duration timeout() const;
  SessionKey key() const;

  // A reply said that this connection is no good; later ones are dropped, so that none comes out of turn.
  const std::optional<core::Disconnected>& spoiled() const { return spoiled_; }

 private:
  struct Call;
  struct Callbacks;

  std::vector<core::LinkEvent>& events_;
  std::optional<core::Disconnected> spoiled_;
  _zhandle* handle_;
};

}  // namespace zklock::zk
