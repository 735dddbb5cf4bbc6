#include "core/records/evictions.h"

#include <algorithm>

#include "base/text.h"

namespace zklock::core {

bool is_worth_keeping(const Entry& holder, const StopRequest& request) {
  return request.kind == StopKind::evict && (request.note || holder.info.keeps_record || holder.info.machine);
}

Task<> keep_eviction(Client& zk, const Layout& layout, std::string name, Eviction eviction) {
  const std::string action = "add the eviction to the history of " + quote(name);
  const Client::Directory directory{layout.evictions(name), NodeKind::container, true};
  const Task<> pruning = zk.prune(directory.path, kept_evictions - 1);
  const Create create{
      fmt::format("{}/{:019}{}", directory.path, eviction.token, eviction.forced ? ".forced" : ""),
      write_eviction(eviction)};
  const Reply reply = co_await zk.create(create, directory, action);
  if (is_refusal(reply)) co_return refusal(action, directory.path, reply);
  co_return Done{};
}

Task<std::vector<Eviction>> read_evictions(Client& zk, const Layout& layout, std::string name) {
  const Reply listing = co_await zk.list(layout.evictions(name));
  const auto replies = co_await zk.get_all(layout.evictions(name), listing.children);
  std::vector<Eviction> evictions;
  for (const auto& [node, reply] : replies) {
    if (const auto eviction = read_eviction(reply.text, reply.stat.created)) evictions.push_back(*eviction);
  }
  std::ranges::stable_sort(evictions, {}, &Eviction::time);
  std::ranges::reverse(evictions);
  co_return evictions;
}

}  // namespace zklock::core
