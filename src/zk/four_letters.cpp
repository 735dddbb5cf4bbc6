#include "zk/four_letters.h"

#include <fmt/format.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/text.h"
#include "base/values.h"

namespace zklock::zk {
namespace {

os::Fd connect_to(const std::string& address, std::uint16_t port) {
  addrinfo hints{.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) return {};
  os::Fd network(socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  std::ignore = connect(network.get(), found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
  return network;
}

// As much of the answer as comes within a second.
std::string ask(const Endpoint& endpoint, const std::string& address, std::string_view word) {
  constexpr std::size_t longest_answer = 16 << 20;
  os::Fd plain = connect_to(address, endpoint.servers[0].port);
  std::optional<os::Tunnel> tunnel;
  if (plain && endpoint.tls) {
    auto [inner, outer] = os::socket_pair(SOCK_STREAM | SOCK_NONBLOCK);
    tunnel.emplace(*endpoint.tls, endpoint.servers[0].host, std::exchange(plain, std::move(inner)),
                   std::move(outer));
  }
  std::string answer;
  for (const os::Instant until = os::now() + std::chrono::seconds(1);
       plain && os::now() < until && answer.size() < longest_answer;) {
    os::Poller poller;
    poller.watch(plain.get(), word.empty() ? POLLIN : POLLOUT);
    if (tunnel) tunnel->prepare(poller);
    poller.wake_at(until);
    poller.wait();
    if (tunnel) tunnel->pump();
    if (!word.empty() && send(plain.get(), word.data(), word.size(), MSG_NOSIGNAL) > 0) word = {};
    std::array<char, 16384> block{};
    const ssize_t size = read(plain.get(), block.data(), block.size());
    if (size > 0) answer.append(block.data(), static_cast<std::size_t>(size));
    if (size == 0 || (size < 0 && errno != EAGAIN)) break;
  }
  return answer;
}

// The number after the first such key.
std::optional<std::chrono::milliseconds> milliseconds_at(std::string_view text, std::string_view key,
                                                         std::int64_t most) {
  const auto at = text.find(key);
  if (at == std::string_view::npos) return std::nullopt;
  text.remove_prefix(at + key.size());
  const auto number = parse_number(take_span(text, "0123456789"), 1, most);
  return number && !text.empty() ? std::optional(std::chrono::milliseconds(*number)) : std::nullopt;
}

}  // namespace

core::Testimony question_server(const Endpoint& endpoint, const Link& link) {
  core::Testimony testimony{.has_namesakes = link.has_namesakes()};
  testimony.tick = milliseconds_at(ask(endpoint, link.address(), "conf"), "\ntickTime=", INT32_MAX);
  const std::string connections = ask(endpoint, link.address(), "cons");
  const auto ours = connections.find(fmt::format(",sid=0x{:x},", static_cast<std::uint64_t>(link.key().id)));
  if (ours == std::string::npos) return testimony;
  if (const auto time =
          milliseconds_at(std::string_view(connections).substr(ours), ",est=", INT64_MAX / 1000))
    testimony.accepted = ServerTime(*time);
  return testimony;
}

}  // namespace zklock::zk
