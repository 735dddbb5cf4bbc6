#include "os/lookup.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <resolv.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <utility>

namespace zklock::os {

bool is_numeric_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 || inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

Addresses look_up(const std::string& host) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &found))
    return Problem{gai_strerror(error)};
  std::vector<std::string> addresses;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    std::array<char, 128> address{};
    getnameinfo(each->ai_addr, each->ai_addrlen, address.data(), address.size(), nullptr, 0, NI_NUMERICHOST);
    addresses.emplace_back(address.data());
  }
  freeaddrinfo(found);
  return addresses;
}

bool is_loopback(const std::string& host) {
  const WithoutNameServers offline;
  const Addresses addresses = look_up(host);
  return addresses && std::ranges::all_of(*addresses, [](const std::string& address) {
           return address.starts_with("127.") || address.starts_with("::ffff:127.") || address == "::1";
         });
}

WithoutNameServers::WithoutNameServers() : servers_(res_init() == 0 ? std::exchange(_res.nscount, 0) : 0) {}

WithoutNameServers::~WithoutNameServers() { _res.nscount = servers_; }

}  // namespace zklock::os
