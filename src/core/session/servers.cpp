#include "core/session/servers.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/values.h"
#include "core/schema/layout.h"

namespace zklock::core {
namespace {

constexpr std::size_t most_servers = 255;
constexpr std::size_t longest_host = 253;

// The resolver would take 2181, 10.0.1 and 10.0.0.010 each for some address.
bool is_garbled_address(const std::string& host) {
  if (host.find_first_not_of("0123456789.") != std::string::npos) return false;
  const auto parts = split(host, '.');
  return parts.size() != 4 || std::ranges::any_of(parts, [](const std::string& part) {
           return !parse_number(part, 0, UINT8_MAX) || (part.size() > 1 && part[0] == '0');
         });
}

Result<Server> parse_server(std::string_view text) {
  std::string_view host = text.substr(0, text.find(':'));
  std::string_view rest = text.substr(host.size());
  std::string alphabet = "abcdefghijklmnopqrstuvwxyz0123456789.-_";
  if (text.starts_with('[') && text.find(']') != std::string_view::npos) {
    host = text.substr(1, text.find(']') - 1);
    rest = text.substr(host.size() + 2);
    alphabet += ":%";
  } else if (text.find(':') != text.rfind(':')) {
    return Problem{fmt::format(
        "{} has several colons; put commas between servers, and IPv6 addresses in brackets, as in [::1]:2181",
        quote(text))};
  }
  Server server{lower(host)};
  if (host.empty() || host.size() > longest_host ||
      server.host.find_first_not_of(alphabet) != std::string::npos || !(rest.empty() || rest[0] == ':')) {
    return Problem{fmt::format("{} is not a host; write the list like zk1:2181,zk2:2181", quote(text))};
  }
  if (is_garbled_address(server.host)) {
    return Problem{
        fmt::format("{} is neither a name nor an address; write four numbers without leading zeros, and a "
                    "port after a colon",
                    quote(host))};
  }
  if (rest.empty()) return server;
  const auto port = parse_number(rest.substr(1), 1, UINT16_MAX);
  if (!port) return Problem{fmt::format("the port of {} is not a number from 1 to 65535", quote(text))};
  server.port = static_cast<std::uint16_t>(*port);
  return server;
}

Result<Ensemble> parse_list_and_chroot(std::string_view text) {
  Ensemble ensemble;
  if (const auto slash = text.find('/'); slash != std::string_view::npos) {
    if (text.find(',', slash) != std::string_view::npos) {
      return Problem{"the chroot goes once, after the last server, as in zk1,zk2/apps"};
    }
    const auto chroot = parse_directory(text.substr(slash));
    if (!chroot) return Problem{"in the chroot, " + chroot.problem().reason};
    ensemble.chroot = *chroot;
    text = text.substr(0, slash);
  }
  const auto pieces = split(text, ',');
  if (pieces.size() > most_servers) return Problem{fmt::format("it has over {} servers", most_servers)};
  for (const auto& piece : pieces) {
    if (piece.empty()) return Problem{"a server is missing; write the list like zk1:2181,zk2:2181"};
    const auto server = parse_server(piece);
    if (!server) return server.problem();
    if (std::ranges::count(ensemble.servers, *server) == 0) ensemble.servers.push_back(*server);
  }
  return ensemble;
}

}  // namespace

Result<Ensemble> parse_servers(std::string_view text) {
  auto ensemble = parse_list_and_chroot(trim(text));
  if (ensemble) return ensemble;
  // Any other reason could repeat a piece of a password.
  if (text.find('@') != std::string_view::npos) {
    return Problem{
        "it has an @; write just host:port, and give a password by --auth-file or ZKLOCK_AUTH; if the @ is a "
        "chroot's, end that with a slash"};
  }
  if (text.find("://") != std::string_view::npos) return Problem{"it is a URL; write just host:port"};
  if (text.find_first_of(";?&,") < std::min(text.find('='), text.find('/')) &&
      text.find('=') != std::string_view::npos)
    return Problem{"it has parameters; write just host:port"};
  return ensemble;
}

std::string format_server(const Server& server) {
  if (server.host.find(':') != std::string::npos) return fmt::format("[{}]:{}", server.host, server.port);
  return fmt::format("{}:{}", server.host, server.port);
}

}  // namespace zklock::core
