#include "core/schema/layout.h"

#include <fmt/format.h>

#include <charconv>

#include "base/slips.h"
#include "base/text.h"

namespace zklock::core {
namespace {

// The server tests UTF-16 units, so its ban on surrogates covers all beyond the basic plane.
bool allowed_in_path(const Character& character) {
  const char32_t code = character.code.value_or(0);
  return !(code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0xd800 && code <= 0xf8ff) ||
           code >= 0xfff0);
}

}  // namespace

Result<std::string> parse_path(std::string_view path) {
  if (!path.starts_with('/')) return Problem{"a znode path starts with a slash"};
  const std::string closed = std::string(path) + '/';
  for (const auto* part : {"//", "/./", "/../"}) {
    if (closed.find(part) != std::string::npos) {
      return Problem{"a znode path has no empty, '.' or '..' part, and no slash at its end"};
    }
  }
  if (closed.starts_with("/zookeeper/"))
    return Problem{"/zookeeper is the server's own; choose another path"};
  for (std::string_view rest = path; !rest.empty();) {
    const Character character = take_character(rest);
    if (!allowed_in_path(character)) {
      return Problem{fmt::format("ZooKeeper forbids {} in a path", quote(character.bytes))};
    }
  }
  return std::string(path);
}

std::string encode_name(std::string_view name) {
  const bool dots = name == "." || name == "..";
  std::string node;
  while (!name.empty()) {
    const Character character = take_character(name);
    if (allowed_in_path(character) && character.bytes != "/" && character.bytes != "%" && !dots) {
      node += character.bytes;
    } else {
      for (const unsigned char byte : character.bytes) node += fmt::format("%{:02X}", byte);
    }
  }
  return node;
}

std::string decode_name(std::string_view node) {
  std::string name;
  while (!node.empty()) {
    unsigned char byte = 0;
    const bool escape = node[0] == '%' && node.size() >= 3 &&
                        std::from_chars(node.data() + 1, node.data() + 3, byte, 16).ptr == node.data() + 3;
    name += escape ? static_cast<char>(byte) : node[0];
    node.remove_prefix(escape ? 3 : 1);
  }
  return name;
}

Result<std::string> parse_name(std::string_view name) {
  if (name.empty()) return Problem{"it is empty"};
  if (name.size() > longest_name) {
    return Problem{fmt::format("it has {} bytes; shorten it to {} or fewer", name.size(), longest_name)};
  }
  if (name.starts_with('/')) return parse_path(name);
  return std::string(name);
}

Result<std::string> parse_directory(std::string_view path) {
  constexpr std::size_t longest_path = 1024;
  path = trim(path);
  if (path.size() > longest_path) return Problem{fmt::format("the path has over {} bytes", longest_path)};
  if (path == "/") return std::string();
  if (path.ends_with('/')) return parse_path(path.substr(0, path.size() - 1));
  auto parsed = parse_path(path);
  const auto odd = odd_character(path);
  if (!parsed || !odd) return parsed;
  // With either of these, it could have a secret in it.
  const std::string spelling =
      path.find_first_of("=@") == std::string_view::npos ? ": " + shell_word(*parsed + '/') : "";
  return Problem{
      fmt::format("the path has {}; remove what does not belong to it, or if all does, end it with a slash{}",
                  *odd, spelling)};
}

std::string_view parent_of(std::string_view path) { return path.substr(0, path.rfind('/')); }
std::string_view last_component(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string Layout::lock(std::string_view name) const {
  return name.starts_with('/') ? chroot + std::string(name) : locks() + '/' + encode_name(name);
}

std::vector<std::string> Layout::directories() const {
  std::vector<std::string> all{locks(), runs(), terms(), asides(), orders()};
  for (const std::string& container : traces("any")) all.emplace_back(parent_of(container));
  return all;
}

// Padded, so that names sort as tokens do.
std::string Layout::receipt(std::string_view name, Token token,
                            const std::optional<std::string>& owner) const {
  return fmt::format("{}/{:019}{}", receipts(name), token, owner ? '.' + digest_of(*owner) : "");
}

}  // namespace zklock::core
