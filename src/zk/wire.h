// The two places where zklock looks at ZooKeeper's wire format itself, because the C client cannot be trusted
// with them: it takes any bytes for a handshake, and it closes a session without telling whether that worked.
#pragma once

#include <string>

#include "os/fd.h"

namespace zklock::zk {

// Whether what is waiting on the socket, if anything, could be the start of a server's handshake. Only peeks.
bool may_be_handshake(int fd);

class CloseRequest {
 public:
  enum class State { waiting, confirmed, failed };

  // Sends the request to close the session. The socket must be between requests.
  explicit CloseRequest(os::Fd socket);

  int fd() const { return socket_.get(); }
  State read();

 private:
  os::Fd socket_;
  std::string received_;
};

}  // namespace zklock::zk
