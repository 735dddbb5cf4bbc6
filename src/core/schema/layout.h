// Where things live on the server. docs/layout.md describes it; released paths never change.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "core/schema/ticket.h"

namespace zklock::core {

inline constexpr std::size_t longest_name = 255;

// Any bytes as one path component, and back.
std::string encode_name(std::string_view name);
std::string decode_name(std::string_view node);

// The name itself, if it may name a lock.
Result<std::string> parse_name(std::string_view name);

// The path itself, if a node may have it.
Result<std::string> parse_path(std::string_view path);

// A root or chroot, without a trailing slash; so "/" becomes empty. One with an odd character must be given
// with that slash, which shows that the path really goes so far, and means the same to every release.
Result<std::string> parse_directory(std::string_view path);

std::string_view parent_of(std::string_view path);
std::string_view last_component(std::string_view path);

// The chroot is a plain prefix here, so that a missing one is created like any other parent.
struct Layout {
  std::string chroot;
  std::string root;

  std::string locks() const { return chroot + root + "/locks"; }
  std::string state() const { return chroot + root + "/state"; }
  std::string runs() const { return state() + "/runs"; }
  std::string companions() const { return state() + "/companions"; }
  std::string companion(std::string_view id) const { return companions() + '/' += id; }
  std::string lock(std::string_view name) const;
  // Beside the lock, with a name that no lock under the root can have.
  std::string home(std::string_view name) const { return lock(name) + "%home"; }
  std::string terms() const { return state() + "/terms"; }
  std::string run_record(std::string_view name) const { return runs() + '/' + encode_name(name); }
  std::string orders() const { return state() + "/orders"; }
  std::string order(std::string_view name) const { return orders() + '/' + encode_name(name); }
  std::string term(std::string_view name) const { return terms() + '/' + encode_name(name); }
  std::string asides() const { return state() + "/aside"; }
  std::string aside(std::string_view name) const { return asides() + '/' + encode_name(name); }
  std::string slots(std::string_view name) const { return state() + "/slots/" + encode_name(name); }
  std::string slot(std::string_view name, std::string_view which) const {
    return slots(name) + '/' + encode_name(which);
  }
  std::string receipts(std::string_view name) const { return state() + "/receipts/" + encode_name(name); }
  std::string receipt(std::string_view name, Token token, const std::optional<std::string>& owner = {}) const;
  std::string evictions(std::string_view name) const { return state() + "/evictions/" + encode_name(name); }

  // The containers of what holds may leave behind.
  std::vector<std::string> traces(std::string_view name) const {
    return {receipts(name), slots(name), evictions(name)};
  }
  // All that have a child for each name.
  std::vector<std::string> directories() const;
};

}  // namespace zklock::core
