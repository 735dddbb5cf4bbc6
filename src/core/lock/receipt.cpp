#include "core/lock/receipt.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "core/lock/view.h"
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
                                          std::optional<Token> token, std::optional<std::string> owner,
                                          bool watch) {
  const std::string directory = layout.receipts(name);
  std::optional<Client::Answer> watched;
  if (watch) watched = zk.watch(directory);
  const Reply listing = co_await zk.list(directory, watch);
  if (is_refusal(listing)) co_return refusal("read the receipts of " + quote(name), directory, listing);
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

Outcome unacknowledged_loss(const LockPlan& plan) {
  return {Ending::lost,
          fmt::format("cannot take lock {}: the last hold of owner {} expired or was evicted, so others "
                      "may have held it since; acknowledge that with zklock release --owner, or add --force",
                      quote(plan.names.front()), quote(*plan.owner))};
}

Task<> refuse_after_loss(Client& zk, const LockPlan& plan) {
  const std::string& name = plan.names.front();
  const auto before = co_await find_receipts(zk, plan.layout, name, std::nullopt, plan.owner);
  if (before.empty()) co_return Done{};
  const ViewScope scope{.narrow = only_of(plan.owner)};
  const LockView view = co_await view_lock(zk, plan.layout, name, scope);
  if (view.find(*plan.owner) != nullptr) co_return Done{};
  // One that has been released meanwhile has taken its receipt along.
  const auto after = co_await find_receipts(zk, plan.layout, name, std::nullopt, plan.owner);
  if (std::ranges::find_first_of(after, before) != after.end()) co_return unacknowledged_loss(plan);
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
