// Who we are to ZooKeeper, and who may use the nodes that we create.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace zklock::core {

struct AclEntry {
  std::string scheme;
  std::string id;
  int permissions = 0;  // ZooKeeper's bits
};
using Acl = std::vector<AclEntry>;

// The ACL of each node that we create.
class AccessRules {
 public:
  AccessRules() = default;
  // The root has the chroot in front.
  AccessRules(Acl own, std::string root);

  const Acl& own() const { return own_; }
  // Above the root, anybody may also look and create, so that other teams can have their roots beside ours.
  const Acl& for_node(const std::string& path) const {
    return root_.starts_with(path + '/') ? common_ : own_;
  }

  // An entry for sasl without an id is for us, by whatever name the server has for us.
  bool lacks_sasl_id() const;
  void set_sasl_id(const std::string& id);

 private:
  Acl own_;
  Acl common_;
  std::string root_;
};

// Whether anybody at all may change the data of a node that has it.
bool allows_writing(const Acl& acl);

// scheme:id:perms,... as zkCli spells it. A problem never repeats an id: it could be a password.
Result<Acl> parse_acl(std::string_view text);

// The user:password in an auth file, or in ZKLOCK_AUTH. A problem never repeats the content.
Result<std::string> parse_credentials(std::string_view content);

// For a message, and so without the hashes of passwords.
std::vector<std::string> entries_of(const Acl& acl);
std::string describe(const Acl& acl);

// Our id in each scheme; empty where we have none.
struct Identity {
  std::string digest;
  std::string sasl;
  std::string x509;
};
std::string describe(const Identity& us);
// Who we are, and what to do about being denied as that.
std::string explain_denial(const Identity& us);

}  // namespace zklock::core
