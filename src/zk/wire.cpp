#include "zk/wire.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

namespace zklock::zk {
namespace {

// A frame is its length and then its body, all in big-endian words. A reply's body starts: xid, zxid, error.
constexpr std::size_t word = 4;
constexpr std::size_t reply_header = 16;
constexpr std::uint32_t own_xid = INT32_MAX;
constexpr std::int32_t close_opcode = -11;
constexpr std::int32_t sasl_opcode = 102;
constexpr std::int32_t who_am_i_opcode = 107;

std::uint32_t word_at(std::string_view bytes, std::size_t offset) {
  std::uint32_t value = 0;
  std::memcpy(&value, bytes.data() + offset, word);
  return ntohl(value);
}

std::string as_word(std::size_t number) {
  const std::uint32_t value = htonl(static_cast<std::uint32_t>(number));
  return {reinterpret_cast<const char*>(&value), word};
}

std::string sized(const std::string& bytes) { return as_word(bytes.size()) + bytes; }

// A null one has the length -1.
std::optional<std::string> take_sized(std::string_view& bytes) {
  if (bytes.size() < word || word_at(bytes, 0) > bytes.size() - word) return std::nullopt;
  std::string taken(bytes.substr(word, word_at(bytes, 0)));
  bytes.remove_prefix(word + taken.size());
  return taken;
}

RawRequest::Answer read_reply(std::string_view reply) {
  return {static_cast<std::int32_t>(word_at(reply, reply_header - word)),
          std::string(reply.substr(reply_header))};
}

}  // namespace

std::optional<std::string> sasl_token(std::string_view body) { return take_sized(body); }

// A count, and then pairs of scheme and id.
std::optional<std::string> own_sasl_id(std::string_view body) {
  body.remove_prefix(std::min(word, body.size()));
  while (const auto scheme = take_sized(body)) {
    auto id = take_sized(body);
    if (scheme == "sasl" && id != "") return id;
  }
  return std::nullopt;
}

bool drop_early_reply(int fd) {
  std::string frame(word + reply_header, '\0');
  return recv(fd, frame.data(), frame.size(), MSG_PEEK | MSG_DONTWAIT) == std::ssize(frame) &&
         word_at(frame, 0) == reply_header && recv(fd, frame.data(), frame.size(), MSG_DONTWAIT) > 0;
}

Greeting peek_at_greeting(int fd) {
  std::array<char, 2 * word> seen{};
  const ssize_t size = recv(fd, seen.data(), seen.size(), MSG_PEEK | MSG_DONTWAIT);
  const std::string_view start(seen.data(), size > 0 ? static_cast<std::size_t>(size) : 0);
  // The length of the frame, and protocol version 0.
  if ((as_word(37) + as_word(0)).starts_with(start)) return Greeting::plausible;
  return (as_word(36) + as_word(0)).starts_with(start) ? Greeting::outdated : Greeting::foreign;
}

// After those two words come the timeout, the session, the password with its length, and one flag.
Grant read_greeting(std::string_view bytes) {
  Grant grant{std::chrono::milliseconds(static_cast<std::int32_t>(word_at(bytes, 2 * word)))};
  grant.key.id =
      static_cast<std::int64_t>(std::uint64_t{word_at(bytes, 3 * word)} << 32 | word_at(bytes, 4 * word));
  bytes.copy(grant.key.password.data(), grant.key.password.size(), 6 * word);
  return grant;
}

std::string make_greeting(Duration timeout) {
  return sized(as_word(0) + as_word(timeout / std::chrono::milliseconds(1)) + as_word(0) + as_word(0) +
               sized(std::string(SessionKey{}.password.size(), '\0')) + '\0');
}

RawRequest RawRequest::close_session(int socket) { return {socket, close_opcode, ""}; }
RawRequest RawRequest::sasl(int socket, const std::string& token) {
  return {socket, sasl_opcode, sized(token)};
}

RawRequest RawRequest::who_am_i(int socket) { return {socket, who_am_i_opcode, ""}; }

RawRequest::RawRequest(int socket, std::int32_t opcode, const std::string& body)
    : socket_(os::duplicate(socket)), unsent_(sized(as_word(own_xid) + as_word(opcode) + body)) {
  flush();
}

// If it fails for good, so does the next read.
void RawRequest::flush() {
  const ssize_t sent = unsent_.empty() ? 0 : send(fd(), unsent_.data(), unsent_.size(), MSG_NOSIGNAL);
  if (sent > 0) unsent_.erase(0, static_cast<std::size_t>(sent));
}

void RawRequest::prepare(os::Poller& poller) const {
  poller.watch(fd(), unsent_.empty() ? POLLIN : POLLIN | POLLOUT);
}

std::optional<RawRequest::Answer> RawRequest::answer() {
  flush();
  std::array<char, 4096> block;
  const ssize_t size = recv(fd(), block.data(), block.size(), 0);
  if (size < 0 && errno == EAGAIN) return std::nullopt;
  if (size <= 0) return Answer{};
  received_.append(block.data(), static_cast<std::size_t>(size));
  // Before a close, replies to earlier requests come first, as does the news of our ticket's deletion.
  while (received_.size() >= word && received_.size() - word >= word_at(received_, 0)) {
    const auto body = std::string_view(received_).substr(word, word_at(received_, 0));
    if (body.size() >= reply_header && word_at(body, 0) == own_xid) return read_reply(body);
    received_.erase(0, word + body.size());
  }
  return std::nullopt;
}

}  // namespace zklock::zk
