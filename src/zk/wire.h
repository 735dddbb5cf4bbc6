// The places where zklock handles ZooKeeper's wire format itself, because the C client cannot: it takes any
// bytes for a handshake, it sends nothing until that is answered, it closes a session without telling whether
// that worked, and it has neither SASL nor whoAmI.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "os/fd.h"
#include "os/poller.h"
#include "zk/endpoint.h"

namespace zklock::zk {

// By what is waiting on the socket, if anything. It only peeks.
enum class Greeting { plausible, outdated, foreign };
Greeting peek_at_greeting(int fd);
// If a reply without a body comes first. A server on Netty can answer a password, or the lack of one, before
// it greets.
bool drop_early_reply(int fd);

inline constexpr std::size_t greeting_size = 41;
struct Grant {
  Duration timeout{};
  SessionKey key;
};
// The bytes must be that many.
Grant read_greeting(std::string_view bytes);
// One that has no session.
std::string make_greeting(Duration timeout);

// One request and its reply, past the library. The socket must be between requests.
class RawRequest {
 public:
  struct Answer {
    std::optional<int> result;  // none if the server hung up
    std::string body;
  };

  static RawRequest close_session(int socket);
  static RawRequest sasl(int socket, const std::string& token);
  static RawRequest who_am_i(int socket);

  void prepare(os::Poller& poller) const;
  // None while it is awaited.
  std::optional<Answer> answer();
  int fd() const { return socket_.get(); }

 private:
  RawRequest(int socket, std::int32_t opcode, const std::string& body);
  void flush();

  os::Fd socket_;
  std::string unsent_;
  std::string received_;
};

// In the body of an answer to each of those.
std::optional<std::string> sasl_token(std::string_view body);
std::optional<std::string> own_sasl_id(std::string_view body);

}  // namespace zklock::zk
