// Carries out the core's link actions and reports its link events, and never blocks. Every Dial ends in
// Connected, Disconnected or SessionEnded, unless the core hangs up first. The link decides nothing: when to
// dial, which server, and for how long is the core's business.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "core/machine/protocol.h"
#include "os/poller.h"
#include "os/security/tls.h"
#include "zk/endpoint.h"
#include "zk/handle.h"
#include "zk/login.h"
#include "zk/resolver.h"
#include "zk/wire.h"

namespace zklock::zk {

class Link {
 public:
  explicit Link(const Endpoint& endpoint, const SessionKey& key = {})
      : endpoint_(endpoint),
        tls_(endpoint.tls),
        access_(endpoint.access),
        resolver_(endpoint.servers),
        key_(key) {}

  void perform(const core::LinkAction& action);

  // Once each per turn of the loop, around the wait.
  void prepare(os::Poller& poller);
  std::vector<core::LinkEvent> collect(const os::Poller& poller);

  const SessionKey& key() const { return key_; }
  core::Identity identity() const;
  // The one that was dialled last, and whether its name has others of its kind.
  const std::string& address() const { return address_; }
  bool has_namesakes() const { return resolver_.has_namesakes(address_); }
  // Those of the connection, which would stay open in a child that does not exec.
  std::vector<int> descriptors() const;
  // That of a handshake which was given up with requests behind it, or -1. It must stay open until the server
  // has read them.
  int abandoned() const { return abandoned_.get(); }

 private:
  struct Idle {};
  struct Preparing {
    std::size_t server;
    bool awaits_token;  // besides the address
  };
  struct Connecting {
    bool vetted = false;
    bool opened = false;
  };
  struct LoggingIn {};
  struct Up {};

  void dial(const core::Dial& dial);
  void connect_when_prepared();
  void log_in();
  void come_up();
  void open_early();
  void close();
  void abandon();
  bool takes_requests() const {
    return is<Up>(state_) || (is<Connecting>(state_) && std::get<Connecting>(state_).opened);
  }
  void cork(bool on);
  void exchange(short events);
  void review();
  void fail(core::Disconnected why);
  void end_session();
  void hang_up();

  const Endpoint& endpoint_;
  std::optional<os::TlsContext> tls_;
  core::AccessRules access_;
  std::string sasl_id_;
  std::string address_;
  Resolver resolver_;
  SessionKey key_;
  std::vector<core::LinkEvent> events_;
  std::optional<Handle> handle_;
  std::optional<os::Tunnel> tunnel_;
  std::optional<Login> login_;
  std::variant<Idle, Preparing, Connecting, LoggingIn, Up, RawRequest> state_;  // the last while closing
  int socket_ = -1;  // the handle's, while connecting or up
  bool corked_ = false;
  bool eager_ = false;
  os::Fd abandoned_;
};

}  // namespace zklock::zk
