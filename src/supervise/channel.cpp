#include "supervise/channel.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace zklock::supervise {
namespace {

constexpr std::size_t header = 3;
constexpr std::size_t longest_text = 32000;

}  // namespace

std::pair<Channel, Channel> Channel::make() {
  auto [one, other] = os::socket_pair(SOCK_SEQPACKET | SOCK_NONBLOCK);
  return {Channel(std::move(one)), Channel(std::move(other))};
}

bool Channel::send(const Message& message) const {
  std::string packet{static_cast<char>(message.kind), static_cast<char>(message.flag),
                     static_cast<char>(message.signal)};
  packet.append(message.text, 0, longest_text);
  return ::send(fd(), packet.data(), packet.size(), MSG_NOSIGNAL) >= 0;
}

std::optional<Message> Channel::receive() {
  if (!socket_) return std::nullopt;
  std::array<char, header + longest_text> packet;
  ssize_t size = recv(fd(), packet.data(), packet.size(), 0);
  // A peer that left with messages unread causes one error, ahead of what it had sent.
  if (size < 0 && errno == ECONNRESET) size = recv(fd(), packet.data(), packet.size(), 0);
  if (size < 0 && errno == EAGAIN) return std::nullopt;
  if (size < static_cast<ssize_t>(header)) {
    close();
    return Message{};
  }
  return Message{static_cast<Message::Kind>(packet[0]), packet[1] != 0, packet[2],
                 std::string(packet.data() + header, packet.data() + size)};
}

}  // namespace zklock::supervise
