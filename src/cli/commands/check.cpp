// zklock check
#include "cli/commands/commands.h"
#include "cli/settings/connection.h"
#include "core/admin/commands.h"
#include "core/plan/plan.h"
#include "os/host.h"

namespace zklock::cli {
namespace {

// The locks of the enclosing zklock.
std::vector<core::Claim> inherited_claims() {
  std::vector<core::Claim> claims;
  for (;;) {
    const std::string suffix = core::variable_suffix(claims.size());
    const auto text = os::variable("ZKLOCK_NAME" + suffix);
    if (!text) return claims;
    const Setting name{*text, Source::environment, "ZKLOCK_NAME" + suffix};
    const Setting token{os::variable("ZKLOCK_TOKEN" + suffix).value_or(""), Source::environment,
                        "ZKLOCK_TOKEN" + suffix};
    claims.push_back(
        {name.accept(core::parse_name(name.text)), token.accept(parse_number(token.text, 0, INT64_MAX))});
  }
}

std::vector<core::Claim> claims_meant(const Settings& settings) {
  if (const auto owner = settings.owner()) return {{.name = settings.only_name(), .owner = owner}};
  if (const auto token = settings.number("token", 0, INT64_MAX)) return {{settings.only_name(), *token}};
  auto claims = inherited_claims();
  if (!settings.names.empty()) {
    std::erase_if(claims, [name = settings.only_name()](const auto& claim) { return claim.name != name; });
  }
  if (claims.empty()) {
    throw Refusal(
        "cannot tell what to check: give -n NAME with --token, --owner, --id or --succeeded-within, or run "
        "this inside the locked command");
  }
  return claims;
}

core::Admin::Command question_meant(const Settings& settings) {
  // An id in a config file names this host's calls, and asks nothing.
  if (settings.has_flag("id")) {
    return [name = settings.only_name(), id = *settings.text("id", core::longest_name)](auto& context) {
      return core::check_leader(context, name, id);
    };
  }
  if (const auto within = settings.positive_duration("succeeded-within")) {
    return [within, name = settings.only_name()](auto& context) {
      return core::check_success(context, name, *within, os::time_of_day());
    };
  }
  auto claims = claims_meant(settings);
  for (core::Claim& claim : claims) claim.tells_slot = settings.verbosity() == core::Level::detail;
  return [claims](auto& context) { return core::check(context, claims); };
}

}  // namespace

core::Outcome check_command(const Settings& settings) {
  return administer(settings, question_meant(settings));
}

}  // namespace zklock::cli
