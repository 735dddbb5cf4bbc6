// The addresses of the servers. The C client resolves names by blocking, so it is only ever given numbers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "core/session/servers.h"
#include "os/background.h"
#include "os/lookup.h"
#include "os/poller.h"

namespace zklock::zk {

class Resolver {
 public:
  explicit Resolver(const std::vector<core::Server>& servers);

  // Once all of a name's addresses have had their turn, it is resolved again. The old addresses stay in use
  // until there are new ones, so a DNS outage does not prevent a reconnect.
  void refresh(std::size_t server);

  // The next address to try; none while the answer is awaited.
  std::optional<Result<std::string>> next_address(std::size_t server);

  // One address of each family is taken for one server.
  bool has_namesakes(const std::string& address) const;

  void prepare(os::Poller& poller) const;
  void collect();

 private:
  struct Name {
    std::string host;
    std::vector<std::string> addresses;
    std::size_t turns = 0;
    std::string error;
    std::optional<os::Background<os::Addresses>> lookup;
  };

  std::vector<Name> names_;
};

}  // namespace zklock::zk
