#include "zk/resolver.h"

#include <algorithm>

namespace zklock::zk {

Resolver::Resolver(const std::vector<core::Server>& servers) {
  for (const auto& server : servers) {
    names_.push_back({server.host});
    if (os::is_numeric_address(server.host)) names_.back().addresses = {server.host};
  }
}

void Resolver::refresh(std::size_t server) {
  Name& name = names_[server];
  const bool used_up = name.addresses.empty() || (name.turns > 0 && name.turns % name.addresses.size() == 0);
  if (used_up && !name.lookup && !os::is_numeric_address(name.host)) {
    name.lookup.emplace([host = name.host] { return os::look_up(host); });
  }
}

std::optional<Result<std::string>> Resolver::next_address(std::size_t server) {
  Name& name = names_[server];
  if (!name.addresses.empty()) return name.addresses[name.turns++ % name.addresses.size()];
  if (name.lookup) return std::nullopt;
  return Problem{"cannot resolve the name (" + name.error + ")"};
}

bool Resolver::has_namesakes(const std::string& address) const {
  const auto is_namesake = [&](const std::string& other) {
    return other != address &&
           (other.find(':') == std::string::npos) == (address.find(':') == std::string::npos);
  };
  return std::ranges::any_of(
      names_, [&](const Name& name) { return std::ranges::any_of(name.addresses, is_namesake); });
}

void Resolver::prepare(os::Poller& poller) const {
  for (const Name& name : names_) {
    if (name.lookup) poller.watch(name.lookup->fd());
  }
}

void Resolver::collect() {
  for (Name& name : names_) {
    const auto answer = name.lookup ? name.lookup->take() : std::nullopt;
    if (!answer) continue;
    name.lookup.reset();
    if (*answer) {
      name.addresses = **answer;
    } else {
      name.error = answer->problem().reason;
    }
  }
}

}  // namespace zklock::zk
