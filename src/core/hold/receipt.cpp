#include "core/hold/receipt.h"

namespace zklock::core {

Task<std::set<std::string>> find_receipts(Client& zk, const Layout& layout, std::string name,
                                          std::optional<Token> token, std::optional<std::string> owner,
                                          bool watch) {
  const std::string directory = layout.receipts(name);
  std::optional<Client::Answer> watched;
  if (watch) watched = zk.watch(directory);
  const Reply listing = co_await zk.list(directory, watch).or_fail("read the receipts of " + quote(name));
  const std::string mark = token ? layout.receipt(name, *token) : '.' + digest_of(*owner);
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

Task<> prune_receipts(Client& zk, const Plan& plan) {
  return zk.prune(plan.layout.receipts(plan.name()), largest_limit + 99);
}

}  // namespace zklock::core
