// The SASL exchange of one connection. Its first token is made before the connection is, so that a KDC which
// refuses or is silent costs the server no session. Every step is worked out in the background.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "core/machine/protocol.h"
#include "os/background.h"
#include "os/poller.h"
#include "os/security/sasl.h"
#include "zk/wire.h"

namespace zklock::zk {

class Login {
 public:
  struct Nothing {};
  struct Ready {};  // for the connection to be made
  struct Accepted {
    std::string id;
  };
  using News = std::variant<Nothing, Ready, core::Progressed, Accepted, core::Disconnected>;

  // To learn the id that the server has given us takes one more round trip. Else it is our own name for us.
  Login(const os::SaslIdentity& identity, const std::string& host, bool asks_for_id);

  // Right after the handshake. Until Accepted the library must not be called: it would send its watches.
  void begin(int socket);

  void prepare(os::Poller& poller) const;
  News advance();
  int descriptor() const { return request_ ? request_->fd() : -1; }

 private:
  using Step = os::SaslClient::Step;

  void work_out(std::string challenge);
  News on_step(Step step);
  News on_answer(const RawRequest::Answer& answer);
  News accept();

  bool kerberos_;
  bool asks_for_id_;
  bool accepted_ = false;
  std::shared_ptr<os::SaslClient> client_;
  std::optional<os::Background<Step>> work_;
  std::optional<RawRequest> request_;
  Step step_{};
  int socket_ = -1;
  int answers_ = 0;
};

}  // namespace zklock::zk
