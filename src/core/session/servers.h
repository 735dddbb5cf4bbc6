// The server list: host[:port],...[/chroot]. The C client's own parser needs ports, rejects [::1] and
// spins on some input, so it never sees the user's text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace zklock::core {

struct Server {
  std::string host;
  std::uint16_t port = 2181;

  bool operator==(const Server&) const = default;
};

struct Ensemble {
  std::vector<Server> servers;
  std::string chroot;  // empty, or a path
};

// What a server says of itself, if it is allowed to answer four-letter words.
struct Testimony {
  std::optional<Duration> tick;
  std::optional<ServerTime> accepted;  // when it took our connection, by its own clock
  bool has_namesakes = false;          // its name has further addresses, which may be other servers'
};

Result<Ensemble> parse_servers(std::string_view text);
std::string format_server(const Server& server);

}  // namespace zklock::core
