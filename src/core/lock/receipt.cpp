#include "core/lock/receipt.h"

#include <algorithm>

#include "base/text.h"
#include "core/schema/records.h"

namespace zklock::core {

Task<> leave_receipt(Client& zk, const Layout& layout, std::string name, Token token) {
  const std::string action = "acquire lock " + quote(name);
  const Client::Directory receipts{layout.receipts(name), NodeKind::container, true};
  const Create create{layout.receipt(name, token), write_receipt()};
  // Nobody else has this token, so a receipt that exists already is from an earlier try.
  const Reply reply = co_await zk.create(create, receipts, action);
  if (reply.code != Code::ok && reply.code != Code::node_exists)
    co_return refusal(action, create.path, reply);
  co_return Done{};
}

Task<std::set<std::string>> find_receipts(Client& zk, const Layout& layout, std::string name,
                                          std::optional<Token> token, std::optional<std::string> owner) {
  const std::string directory = layout.receipts(name);
  const Reply listing = co_await zk.list(directory);
  if (is_refusal(listing)) co_return refusal("release lock " + quote(name), directory, listing);
  const std::string mark = token ? layout.receipt(name, *token) : '.' + owner_digest(*owner);
  std::set<std::string> paths;
  for (const auto& node : listing.children) {
    const std::string path = directory + '/' += node;
    if (token ? path.starts_with(mark) : path.ends_with(mark)) paths.insert(path);
  }
  co_return paths;
}

Task<> remove_receipt(Client& zk, std::string name, std::string path) {
  const Reply reply = co_await zk.remove(path);
  if (reply.code == Code::denied) co_return refusal("release lock " + quote(name), path, reply);
  co_return Done{};
}

Task<> prune_receipts(Client& zk, const Layout& layout, std::string name) {
  constexpr std::size_t kept = largest_limit + 99;
  Reply listing = co_await zk.list(layout.receipts(name));
  std::ranges::sort(listing.children);
  listing.children.resize(std::max(listing.children.size(), kept) - kept);
  for (const auto& node : listing.children) zk.remove(layout.receipts(name) + '/' + node);
  co_return Done{};
}

}  // namespace zklock::core
