// Whom the nodes that we create are for: --acl, or else whoever we are.
#include <fmt/format.h>
#include "cli/settings/security.h"

#include <algorithm>
#include <array>

namespace zklock::cli {
namespace {

constexpr int all_permissions = 31;

// Nothing tells which of these the server's digestAlg has chosen. Each admits the same password, or nobody.
constexpr std::array digest_algorithms{"SHA1",     "SHA224",     "SHA256",     "SHA384",
                                       "SHA512",   "SHA512-224", "SHA512-256", "SHA3-224",
                                       "SHA3-256", "SHA3-384",   "SHA3-512",   "MD5"};

// As auth: would be, but for the certificate: the server expands that to all identities of the connection.
core::Acl for_logins(const zk::Endpoint& endpoint, int permissions) {
  core::Acl acl;
  if (const auto& secret = endpoint.credentials) {
    if (std::ranges::any_of(*secret, [](unsigned char byte) { return byte > 0x7f; })) {
      throw Refusal(core::Ending::misconfigured,
                    "cannot keep nodes for a user or password that is not ASCII: its hash depends on the "
                    "server's locale; choose another, or give the hash with --acl digest:USER:HASH:cdrwa");
    }
    for (const char* algorithm : digest_algorithms) {
      if (const auto hash = os::hash_in_base64(algorithm, *secret))
        acl.push_back({"digest", fmt::format("{}:{}", endpoint.password_user(), *hash), permissions});
    }
  }
  // The server may shorten a name that has a realm, so the link asks it for that.
  if (const auto& sasl = endpoint.sasl) {
    const bool kept_whole = !sasl->kerberos() && sasl->user.find('@') == std::string::npos;
    acl.push_back({"sasl", kept_whole ? sasl->user : "", permissions});
  }
  return acl;
}

}  // namespace

core::Acl read_acl(const Settings& settings, const zk::Endpoint& endpoint) {
  const bool logs_in = endpoint.credentials || endpoint.sasl;
  const bool has_certificate = !settings.if_given("tls-cert").text.empty();
  const Setting setting = settings.if_given("acl");
  if (setting.text.empty()) {
    if (!has_certificate)
      return {logs_in ? core::AclEntry{"auth", "", all_permissions}
                      : core::AclEntry{"world", "anyone", all_permissions}};
    if ((settings.command & (run | leader | acquire | doctor)) == 0) return {};
    if (logs_in) return for_logins(endpoint, all_permissions);
    throw Refusal(core::Ending::misconfigured,
                  "cannot tell whom the nodes are for: a certificate is the only identity; name all hosts "
                  "with --acl x509:SUBJECT:cdrwa,... or give them one password; or to let anybody in, set "
                  "acl = world:anyone:cdrwa");
  }
  const auto given = core::parse_acl(setting.text);
  if (!given) setting.refuse_unseen(given.problem().reason);
  core::Acl acl;
  for (const core::AclEntry& entry : *given) {
    const bool is_ours = entry.scheme == "auth";
    if (is_ours && !logs_in && !has_certificate)
      setting.refuse_unseen(
          "auth: stands for our own identity, and there is none; add --auth-file, --sasl or --tls-cert");
    if (is_ours && !entry.id.empty() && entry.id != endpoint.password_user())
      setting.refuse_unseen(
          "auth: stands for our own identity, and names another; write auth::PERMS, or "
          "digest:USER:HASH:PERMS");
    const core::Acl meant = is_ours && !entry.id.empty() && has_certificate
                                ? for_logins(endpoint, entry.permissions)
                                : core::Acl{entry};
    acl.insert(acl.end(), meant.begin(), meant.end());
  }
  return acl;
}

}  // namespace zklock::cli
