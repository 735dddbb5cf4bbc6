#include "os/lookup.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include "os/signals.h"

namespace zklock::os {
namespace {

constexpr std::size_t longest_answer = 8192;

// Addresses, each followed by a newline; or else an error without one.
std::string resolve(const std::string& host) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &found)) return gai_strerror(error);
  std::string text;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    std::array<char, 128> address{};
    getnameinfo(each->ai_addr, each->ai_addrlen, address.data(), address.size(), nullptr, 0, NI_NUMERICHOST);
    text.append(address.data()).push_back('\n');
  }
  freeaddrinfo(found);
  return text.substr(0, longest_answer);
}

}  // namespace

bool is_numeric_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 || inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

Lookup::Lookup(const std::string& host) {
  auto [ours, theirs] = socket_pair(SOCK_SEQPACKET | SOCK_NONBLOCK);
  result_ = std::move(ours);
  // These signals must interrupt the loop, not be handled beside it.
  const Blocked inherited{SIGCONT, SIGRTMAX};
  std::thread([host, reply = std::move(theirs)] {
    const std::string text = resolve(host);
    send(reply.get(), text.data(), text.size(), MSG_NOSIGNAL);
  }).detach();
}

std::optional<Lookup::Answer> Lookup::answer() const {
  std::string text(longest_answer, '\0');
  const ssize_t size = recv(result_.get(), text.data(), text.size(), 0);
  if (size < 0) return std::nullopt;
  text.resize(static_cast<std::size_t>(size));
  Answer answer;
  for (std::size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
    answer.addresses.push_back(text.substr(start, end - start));
  }
  if (answer.addresses.empty()) answer.error = text;
  return answer;
}

}  // namespace zklock::os
