#include "zk/wire.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>

namespace zklock::zk {
namespace {

// A frame is its length and then its body, all in big-endian words. A reply's body starts: xid, zxid, error.
constexpr std::size_t word = 4;
constexpr std::size_t reply_header = 16;
constexpr std::uint32_t close_xid = INT32_MAX;
constexpr auto close_opcode = static_cast<std::uint32_t>(-11);

std::uint32_t word_at(const std::string& bytes, std::size_t offset) {
  std::uint32_t value = 0;
  std::memcpy(&value, bytes.data() + offset, word);
  return ntohl(value);
}

}  // namespace

bool may_be_handshake(int fd) {
  // The length of the frame, and protocol version 0.
  constexpr std::array<char, 2 * word> expected{0, 0, 0, 37, 0, 0, 0, 0};
  std::array<char, 2 * word> seen{};
  const ssize_t size = recv(fd, seen.data(), seen.size(), MSG_PEEK | MSG_DONTWAIT);
  return size <= 0 || std::memcmp(seen.data(), expected.data(), static_cast<std::size_t>(size)) == 0;
}

CloseRequest::CloseRequest(os::Fd socket) : socket_(std::move(socket)) {
  const std::array<std::uint32_t, 3> frame{htonl(2 * word), htonl(close_xid), htonl(close_opcode)};
  // If this fails, no confirmation comes.
  send(fd(), frame.data(), sizeof frame, MSG_NOSIGNAL);
}

CloseRequest::State CloseRequest::read() {
  std::array<char, 4096> block;
  const ssize_t size = recv(fd(), block.data(), block.size(), 0);
  if (size <= 0) return size < 0 && errno == EAGAIN ? State::waiting : State::failed;
  received_.append(block.data(), static_cast<std::size_t>(size));
  // Replies to earlier requests come first, and so does the news of our own ticket's deletion.
  while (received_.size() >= word + reply_header) {
    if (word_at(received_, word) == close_xid) {
      return word_at(received_, reply_header) == 0 ? State::confirmed : State::failed;
    }
    const std::size_t length = word + word_at(received_, 0);
    if (received_.size() < length) break;
    received_.erase(0, length);
  }
  return State::waiting;
}

}  // namespace zklock::zk
