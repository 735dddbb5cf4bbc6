#include "core/schema/acl.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/slips.h"
#include "base/text.h"

namespace zklock::core {
namespace {

// In the order of ZooKeeper's bits.
constexpr std::string_view permission_letters = "rwcda";

constexpr int read_and_create = 0b101;

// What stands before user:password in Hadoop's files, and in zkCli.
constexpr auto foreign_prefixes =
    std::to_array<std::string_view>({"digest:", "digest ", "sasl:", "auth:", "addauth "});

// Against a password that is given in clear by mistake. In base64, every hash that a server's digestAlg can
// choose ends in padding, except that of 384 bits.
bool names_hashed_password(std::string_view id) {
  constexpr std::size_t shortest_hash = 24;
  constexpr std::size_t unpadded_hash = 64;
  const auto colon = id.find(':');
  if (colon == std::string_view::npos) return false;
  const std::string_view hash = id.substr(colon + 1);
  return (hash.size() >= shortest_hash && hash.ends_with('=')) || hash.size() == unpadded_hash;
}

bool ends_in_permissions(std::string_view text) {
  const auto colon = text.rfind(':');
  return colon != text.find(':') &&
         lower(trim(text.substr(colon + 1))).find_first_not_of(permission_letters) == std::string::npos;
}

// A comma ends an entry, unless it is inside a certificate's name or a user's.
std::string_view take_entry(std::string_view& text) {
  const std::string scheme = lower(trim(text.substr(0, text.find(':'))));
  std::size_t end = text.find(',');
  while ((scheme == "x509" || scheme == "digest") && end != std::string_view::npos &&
         !ends_in_permissions(text.substr(0, end))) {
    const std::size_t further = text.find(',', end + 1);
    const std::string_view next = text.substr(end + 1, further - end - 1);
    // That is an entry of its own, and this one lacks its permissions.
    if (scheme == "x509" && next.find(':') < next.find('=') && ends_in_permissions(next)) break;
    end = further;
  }
  const std::string_view entry = text.substr(0, end);
  text.remove_prefix(entry.size());
  return trim(entry);
}

// The server compares names letter by letter, and has no spaces around the separators.
std::string compact_name(std::string_view name) {
  std::string compact;
  bool separated = false;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (name[i] == ' ') {
      const std::string_view rest = trim(name.substr(i));
      if (separated || rest.starts_with(',') || rest.starts_with('=')) continue;
    }
    separated = name[i] == ',' || name[i] == '=';
    compact += name[i];
    if (name[i] == '\\' && i + 1 < name.size()) compact += name[++i];
  }
  return compact;
}

Result<AclEntry> parse_entry(std::string_view text) {
  const auto first = text.find(':');
  const auto last = text.rfind(':');
  if (first == 0 || first == last) return Problem{"is not scheme:id:perms, as in world:anyone:r"};
  AclEntry entry{lower(trim(text.substr(0, first))),
                 std::string(trim(text.substr(first + 1, last - first - 1)))};
  for (const char letter : lower(trim(text.substr(last + 1)))) {
    const auto bit = permission_letters.find(letter);
    if (bit == std::string_view::npos) return Problem{"has a permission other than c, d, r, w and a"};
    entry.permissions |= 1 << bit;
  }
  if (entry.permissions == 0) return Problem{"has no permissions; end it with some of cdrwa"};
  if (entry.scheme == "world") {
    entry.id = lower(entry.id);
    if (entry.id != "anyone") return Problem{"must start with world:anyone"};
  }
  if (entry.scheme == "x509") entry.id = compact_name(entry.id);
  if (entry.scheme == "digest" && !names_hashed_password(entry.id)) {
    return Problem{
        "must be digest:user:HASH:perms, with the base64 hash of user:password (SHA-1, or the server's "
        "digestAlg)"};
  }
  return entry;
}

bool is_unnamed_sasl(const AclEntry& entry) { return entry.scheme == "sasl" && entry.id.empty(); }

}  // namespace

AccessRules::AccessRules(Acl own, std::string root)
    : own_(std::move(own)), common_(own_), root_(std::move(root)) {
  if (own_.empty()) return;
  auto world = std::ranges::find(common_, "world", &AclEntry::scheme);
  if (world == common_.end()) world = common_.insert(world, {"world", "anyone"});
  world->permissions |= read_and_create;
}

bool AccessRules::lacks_sasl_id() const { return std::ranges::any_of(own_, is_unnamed_sasl); }

void AccessRules::set_sasl_id(const std::string& id) {
  for (Acl* acl : {&own_, &common_}) {
    for (AclEntry& entry : *acl) {
      if (is_unnamed_sasl(entry)) entry.id = id;
    }
  }
}

bool allows_writing(const Acl& acl) {
  return std::ranges::any_of(acl, [](const AclEntry& entry) {
    return (entry.permissions & 1 << permission_letters.find('w')) != 0;
  });
}

Result<Acl> parse_acl(std::string_view text) {
  Acl acl;
  int granted = 0;
  for (;; text.remove_prefix(1)) {
    const auto entry = parse_entry(take_entry(text));
    if (!entry) return Problem{fmt::format("entry {} {}", acl.size() + 1, entry.problem().reason)};
    acl.push_back(*entry);
    granted |= entry->permissions;
    if (text.empty()) break;
  }
  // The first node created would be of no use, and stay.
  if ((granted & read_and_create) != read_and_create)
    return Problem{"it must let somebody create and read; add c and r"};
  return acl;
}

Result<std::string> parse_credentials(std::string_view content) {
  auto lines = lines_of(content);
  std::erase(lines, "");
  const std::string_view line = lines.size() == 1 ? lines[0] : std::string_view();
  const auto colon = line.find(':');
  if (colon == std::string_view::npos || colon == 0 || colon + 1 == line.size())
    return Problem{"it must hold one line, user:password"};
  if (trim(line.substr(colon - 1, 3)).size() != 3)
    return Problem{"it has a space beside the colon; write user:password without one"};
  for (const std::string_view prefix : foreign_prefixes) {
    if (lower(line).starts_with(prefix) && line.find(':', prefix.size()) != std::string_view::npos)
      return Problem{fmt::format("it starts with {}; write user:password without that",
                                 quote(line.substr(0, prefix.size())))};
  }
  // A user like CN=web1 or uid=ops has less before its sign.
  if (const auto equals = line.find('='); equals < colon && equals > 3)
    return Problem{
        "it starts like a variable or a property; write just user:password, without the name and its ="};
  if (line.substr(colon).starts_with("://") && line.find('@', colon) != std::string_view::npos)
    return Problem{"it is a URL; write just user:password"};
  // A password may well start with a dollar sign.
  if (const auto password = line.substr(colon + 1);
      is_variable(password) && (password.ends_with(')') || password.ends_with('}')))
    return Problem{"the password is a variable that nothing has expanded; write it out"};
  std::string_view rest = line;
  if (const auto odd = odd_character(take_character(rest).bytes))
    return Problem{fmt::format("it starts with {}; write just user:password, with nothing around it", *odd)};
  return std::string(line);
}

std::vector<std::string> entries_of(const Acl& acl) {
  std::vector<std::string> entries;
  for (const AclEntry& entry : acl) {
    const std::string id = entry.scheme == "digest" ? entry.id.substr(0, entry.id.find(':')) : entry.id;
    std::string text = fmt::format("{}:{}:", entry.scheme, id);
    for (const char letter : std::string_view("cdrwa")) {
      if ((entry.permissions & 1 << permission_letters.find(letter)) != 0) text += letter;
    }
    if (std::ranges::count(entries, text) == 0) entries.push_back(text);
  }
  return entries;
}

std::string describe(const Acl& acl) { return quote(fmt::format("{}", fmt::join(entries_of(acl), ","))); }

std::string describe(const Identity& us) {
  std::vector<std::string> ids;
  if (!us.digest.empty()) ids.push_back(quote("digest:" + us.digest));
  if (!us.sasl.empty()) ids.push_back(quote("sasl:" + us.sasl));
  if (!us.x509.empty()) ids.push_back(quote("x509:" + us.x509));
  return ids.empty() ? "anonymous" : fmt::format("{}", fmt::join(ids, " and "));
}

std::string explain_denial(const Identity& us) {
  const bool by_password = !us.digest.empty() || (us.sasl.empty() && us.x509.empty());
  return fmt::format(
      "we are {}; {}", describe(us),
      by_password ? "check --auth-file (a wrong password shows only in this way), or choose another --root"
                  : "hosts that share a root need one identity, or an --acl that names them all from the "
                    "first call on");
}

}  // namespace zklock::core
