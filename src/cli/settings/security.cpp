#include "cli/settings/security.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "base/text.h"
#include "base/values.h"
#include "cli/settings/config.h"
#include "os/lookup.h"

namespace zklock::cli {
namespace {

using Mechanism = os::SaslIdentity::Mechanism;

bool wants_tls(const Settings& settings) {
  const Setting wanted = settings.if_given("tls");
  return !wanted.text.empty() && wanted.accept(parse_switch(wanted.text));
}

std::optional<Mechanism> mechanism(const Settings& settings) {
  if (settings.if_given("sasl").text.empty()) return std::nullopt;
  return static_cast<Mechanism>(settings.choice("sasl", {"digest-md5", "gssapi"}));
}

struct Implication {
  std::vector<std::string_view> options;
  std::string_view key;
  std::string value;
  std::string_view name;  // for messages
};

void settle(Settings& settings, const Implication& rule) {
  const Setting stated = settings.if_given(rule.key);
  std::optional<Setting> strongest;
  for (const auto key : rule.options) {
    const Setting option = settings.if_given(key);
    if (!option.text.empty() && (!strongest || option.source > strongest->source)) strongest = option;
  }
  if (!strongest) return;
  if (strongest->source == stated.source)
    stated.refuse(fmt::format("{} asks for {}; remove one of them", strongest->origin, rule.name));
  if (strongest->source > stated.source) {
    settings.values[rule.key] = {rule.value, strongest->source, strongest->origin};
    return;
  }
  for (const auto key : rule.options) settings.values[key] = {};
}

std::optional<std::string> read_credentials(const Settings& settings) {
  const Setting* variable = settings.find("auth");
  const std::string file = settings.if_given("auth-file").text;
  if (variable == nullptr && file.empty()) return std::nullopt;
  const auto credentials =
      core::parse_credentials(variable != nullptr ? variable->text : read_text_file(file, "auth file"));
  if (credentials) return *credentials;
  throw Refusal(core::Ending::misconfigured, "cannot use {}: {}",
                variable != nullptr ? variable->origin : "the auth file " + quote(file),
                credentials.problem().reason);
}

os::SaslIdentity password_identity(const Settings& settings, const std::optional<std::string>& credentials) {
  if (!credentials)
    settings.if_given("sasl").refuse("it needs a user and password; add --auth-file or ZKLOCK_AUTH");
  const auto colon = credentials->find(':');
  return {Mechanism::digest_md5, "zookeeper", credentials->substr(0, colon), credentials->substr(colon + 1)};
}

os::SaslIdentity kerberos_identity(const Settings& settings) {
  const auto word = [&](std::string_view key) { return std::string(trim(settings.if_given(key).text)); };
  os::SaslIdentity identity{Mechanism::gssapi, word("sasl-service"), word("principal")};
  if (identity.service.empty()) identity.service = "zookeeper";
  if (identity.service.find_first_of("/@") != std::string::npos) {
    settings.if_given("sasl-service")
        .refuse("give only the part before the slash; the host is taken from --servers");
  }
  const std::string keytab = settings.if_given("keytab").text;
  if (keytab.empty()) return identity;
  if (access(keytab.c_str(), R_OK) != 0) {
    throw Refusal(core::Ending::misconfigured, "cannot read the keytab {}: {}", quote(keytab),
                  std::strerror(errno));
  }
  identity.keytab = std::filesystem::absolute(keytab);
  return identity;
}

std::optional<os::TlsFiles> tls_files(const Settings& settings) {
  if (!wants_tls(settings)) return std::nullopt;
  const std::string certificate = settings.if_given("tls-cert").text;
  const Setting key = settings.if_given("tls-key");
  if (!key.text.empty() && certificate.empty()) key.refuse("it needs its certificate; add --tls-cert");
  return os::TlsFiles{settings.if_given("tls-ca").text, certificate,
                      key.text.empty() ? certificate : key.text};
}

void refuse_password_in_clear(const zk::Endpoint& endpoint, const Settings& settings) {
  // Whether it says yes or no, somebody has decided.
  if (!endpoint.credentials || !settings.if_given("tls").text.empty()) return;
  const auto remote = std::ranges::find_if_not(endpoint.servers, os::is_loopback, &core::Server::host);
  if (remote == endpoint.servers.end()) return;
  throw Refusal(core::Ending::misconfigured,
                "cannot send the password to {} in clear; add --tls or --sasl digest-md5, or to send it all "
                "the same, --no-tls (tls = no)",
                core::format_server(*remote));
}

// ZKLOCK_AUTH and the auth file are one setting.
void settle_password(Settings& settings) {
  if (!settings.has("auth")) return;
  const Setting file = settings.if_given("auth-file");
  if (file.source == Source::environment && !file.text.empty())
    file.refuse_unseen("ZKLOCK_AUTH is set too; unset one of them, also if an enclosing zklock has set it");
  if (file.source == Source::flag) {
    settings.values.erase("auth");
  } else {
    settings.values["auth-file"] = {};
  }
}

// A secret in place of its file must not end up in a log.
void refuse_contents_for_files(const Settings& settings) {
  constexpr std::size_t longest_path = 200;
  for (const std::string_view key : {"auth-file", "keytab", "tls-cert", "tls-key"}) {
    const Setting file = settings.if_given(key);
    const bool looks_like_path =
        file.text.size() <= longest_path && file.text.find_first_of(":\n") == std::string::npos;
    if (!looks_like_path && access(file.text.c_str(), F_OK) != 0)
      file.refuse_unseen(fmt::format("{}; give the path of a file, not what is in it", std::strerror(errno)));
  }
}

}  // namespace

Settings with_implications(Settings settings) {
  if (!wants_tls(settings)) settle(settings, {{"tls-ca", "tls-cert", "tls-key"}, "tls", "true", "TLS"});
  if (mechanism(settings) != Mechanism::gssapi)
    settle(settings, {{"keytab", "principal"}, "sasl", "gssapi", "Kerberos"});
  settle_password(settings);
  return settings;
}

void secure(zk::Endpoint& endpoint, const Settings& settings, const std::string& root) {
  refuse_contents_for_files(settings);
  endpoint.credentials = read_credentials(settings);
  const auto chosen = mechanism(settings);
  // The digest scheme would send that password in clear.
  if (chosen == Mechanism::digest_md5)
    endpoint.sasl = password_identity(settings, std::exchange(endpoint.credentials, {}));
  if (chosen == Mechanism::gssapi) {
    endpoint.sasl = kerberos_identity(settings);
  } else if (settings.has_flag("sasl-service")) {
    settings.if_given("sasl-service").refuse("it is for Kerberos; add --sasl gssapi or --keytab");
  }
  const auto files = tls_files(settings);
  try {
    if (files) endpoint.tls.emplace(*files);
    if (endpoint.sasl) os::load_sasl(*endpoint.sasl);
  } catch (const std::runtime_error& error) {
    throw Refusal(core::Ending::misconfigured, "{}", printable(error.what()));
  }
  refuse_password_in_clear(endpoint, settings);
  endpoint.access = {read_acl(settings, endpoint), root};
}

}  // namespace zklock::cli
