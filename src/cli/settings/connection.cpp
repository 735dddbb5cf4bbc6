#include "cli/settings/connection.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "base/text.h"
#include "base/values.h"
#include "cli/settings/config.h"
#include "cli/settings/security.h"
#include "os/host.h"
#include "supervise/admin_loop.h"
#include "supervise/printer.h"

namespace zklock::cli {
namespace {

using namespace std::chrono_literals;

Setting in_force(const Settings& settings, std::string_view key) {
  if (key == "servers") return settings.get(key, "localhost:2181");
  if (key == "root") return settings.get(key, "/zklock");
  if (key == "session-timeout") return settings.get(key, "30s");
  return settings.if_given(key);
}

Connection::Origins explain(const Settings& settings, const zk::Endpoint& endpoint) {
  Connection::Origins lines;
  for (const Option& option : options()) {
    const Setting setting =
        option.reach == Reach::file_and_environment ? in_force(settings, option.key) : Setting{};
    if (setting.text.empty()) continue;
    // The hash in a digest entry is as good as a password to anyone with time to guess.
    lines.emplace_back(
        option.key,
        fmt::format("{} (from {})", option.key == "acl" ? "..." : printable(setting.text), setting.origin));
  }
  if (const std::string user = endpoint.password_user(); !user.empty()) {
    lines.emplace_back("user", fmt::format("{} (from {})", printable(user),
                                           settings.has("auth") ? "ZKLOCK_AUTH" : "the auth file"));
  }
  return lines;
}

// ZooKeeper's other clients count their timeouts in milliseconds.
void refuse_bare_thousands(const Setting& timeout) {
  if (const auto bare = parse_number(timeout.text, 1000, INT64_MAX))
    timeout.refuse(fmt::format("it is ambiguous; write {0}ms for milliseconds, or {0}s for seconds", *bare));
}

std::string flags_to_repeat(const Settings& settings) {
  std::string flags;
  for (const Option& option : options()) {
    const Setting* setting = settings.find(option.key);
    const bool connects = option.reach == Reach::file_and_environment || option.key == "config";
    if (setting == nullptr || setting->source != Source::flag || !connects || option.value == "D" ||
        option.key == "acl" || option.key == "log")
      continue;
    flags +=
        fmt::format(" {}{}", setting->origin, option.value.empty() ? "" : '=' + shell_word(setting->text));
  }
  return flags;
}

}  // namespace

Connection::Connection(const Settings& given)
    : connect_timeout(given.positive_duration("connect-timeout").value_or(10s)),
      connect_timeout_is_set(given.has("connect-timeout")) {
  const Settings settings = with_implications(given);
  const Setting servers = in_force(settings, "servers");
  const Setting root = in_force(settings, "root");
  const Setting timeout = in_force(settings, "session-timeout");
  const core::Ensemble ensemble = servers.accept(core::parse_servers(servers.text));
  layout = {ensemble.chroot, root.accept(core::parse_directory(root.text))};
  refuse_bare_thousands(timeout);
  refuse_bare_thousands(settings.get("connect-timeout", ""));
  session.timeout =
      std::chrono::ceil<std::chrono::milliseconds>(timeout.accept(parse_duration(timeout.text)));
  if (session.timeout < 100ms || session.timeout > 24h) timeout.refuse("it must be from 100ms to 1d");
  for (const auto& server : ensemble.servers) session.servers.push_back(core::format_server(server));
  session.seed = os::random_number();
  session.flags = flags_to_repeat(given);

  endpoint.servers = ensemble.servers;
  endpoint.session_timeout = session.timeout;
  secure(endpoint, settings, layout.chroot + layout.root);
  // Only now, as a setting that is refused may have a secret in it.
  if (settings.command == doctor) {
    origins = explain(settings, endpoint);
  } else if (settings.verbosity() == core::Level::detail) {
    for (const auto& [key, value] : explain(settings, endpoint))
      supervise::complain(fmt::format("{} = {}", key, value));
  }
}

core::Outcome administer(const Settings& settings, core::Admin::Command command,
                         const std::function<void()>& publish) {
  const auto wait = settings.duration("wait");
  const Connection to(settings);
  const core::AdminPlan plan{
      to.session, to.connect_timeout, to.layout, settings.has("watch"), to.connect_timeout_is_set, wait};
  std::deque<supervise::Errand> errands;
  supervise::Errand& only = errands.emplace_back(plan, std::move(command), to.endpoint);
  only.verbosity = settings.verbosity();
  only.publish = publish;
  supervise::run_errands(errands);
  return only.admin.outcome();
}

void export_connection(const Settings& given) {
  const Settings settings = with_implications(given);
  for (const Option& option : options()) {
    if (option.reach != Reach::file_and_environment && option.key != "config") continue;
    std::string text = in_force(settings, option.key).text;
    if (text.empty() && !settings.has(option.key)) continue;
    if (names_file(option, text)) text = std::filesystem::absolute(text);
    setenv(variable_for(option.key).c_str(), text.c_str(), 1);
  }
  if (!settings.has("auth")) unsetenv("ZKLOCK_AUTH");
}

}  // namespace zklock::cli
