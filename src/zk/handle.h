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

  // For a new session, in the state greeting: from now on requests are sent at once.
  void go_ahead();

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

  void read_true_greeting();
  void present_password();

  std::vector<core::LinkEvent>& events_;
  std::optional<std::string> password_;  // until the library has it
  std::optional<core::Disconnected> spoiled_;
  _zhandle* handle_;
  std::optional<std::string> greeting_;  // what has come of it, while the library believes in a made-up one
  std::optional<Duration> granted_;      // if the library does not know
};

}  // namespace zklock::zk
