#include "core/records/home.h"

#include <fmt/format.h>

#include "base/text.h"
#include "core/records/lock_record.h"

namespace zklock::core {
namespace {

std::string place_of(const Home& home) { return Layout{home.chroot, home.root}.run_record(home.name); }

Outcome refuse_for(const std::string& action, const Home& home) {
  const std::string options = fmt::format(
      "--name={} --root {}{}", shell_word(home.name), shell_word(home.root.empty() ? "/" : home.root),
      home.chroot.empty() ? "" : ", with the chroot " + quote(home.chroot));
  return cannot(
      Ending::misuse, action,
      "its records are kept under {}; give every caller the same, or drop them there with zklock forget",
      options);
}

// The home of those who know the lock at that path by a plain name, if there can be any.
std::optional<Home> home_by_name(const std::string& lock) {
  const std::string name = decode_name(last_component(lock));
  const Home home{"", std::string(parent_of(parent_of(lock))), name};
  return Layout{"", home.root}.lock(name) == lock ? std::optional(home) : std::nullopt;
}

// Those callers leave no node to say so, which would cost every lock one more.
Task<bool> has_records(Client& zk, Home home) {
  const Layout layout{home.chroot, home.root};
  const auto runs = zk.get(layout.run_record(home.name));
  const auto order = zk.get(layout.order(home.name));
  const Reply term = co_await zk.get(layout.term(home.name));
  const Reply stored_order = co_await order;
  const Reply stored_runs = co_await runs;
  co_return term.code != Code::no_node || stored_order.code != Code::no_node ||
      stored_runs.code != Code::no_node;
}

}  // namespace

Task<Home> find_home(Client& zk, const Layout& layout, std::string name) {
  const Reply stored = co_await zk.get(layout.home(name));
  if (const auto home = read_home(stored.text)) co_return *home;
  const Home own{layout.chroot, layout.root, name};
  const auto by_name = home_by_name(layout.lock(name));
  if (!by_name || place_of(*by_name) == place_of(own)) co_return own;
  const bool in_use = co_await has_records(zk, *by_name);
  co_return in_use ? *by_name : own;
}

std::optional<Outcome> kept_elsewhere(const std::string& action, const Layout& layout, std::string_view name,
                                      const Home& home) {
  if (place_of(home) == layout.run_record(name)) return std::nullopt;
  return refuse_for(action, home);
}

bool is_own_home(const Layout& layout, std::string_view name, const Reply& node) {
  const auto home = read_home(node.text);
  return home && place_of(*home) == layout.run_record(name);
}

// If the reply to the creation is lost, its next try finds a node, and that is read.
Task<> claim_home(Client& zk, const Plan& plan, const std::function<bool()>& admitted) {
  const std::string& name = plan.name();
  const std::string action = "take lock " + quote(name);
  const std::string path = plan.layout.home(name);
  const Home own{plan.layout.chroot, plan.layout.root, name};
  const auto by_name = home_by_name(plan.layout.lock(name));
  for (;;) {
    const Reply stored = co_await zk.get(path).or_fail(action);
    if (stored.code == Code::ok) {
      const auto home = read_home(stored.text);
      if (!home) co_return unreadable(action, path, stored.text);
      if (place_of(*home) != place_of(own)) co_return refuse_for(action, *home);
      co_return Done{};
    }
    if (by_name && place_of(*by_name) == place_of(own)) co_return Done{};
    co_await zk.until(admitted);
    if (by_name) {
      const bool in_use = co_await has_records(zk, *by_name);
      if (in_use) co_return refuse_for(action, *by_name);
    }
    // If it is denied, the directory is another program's, and only the queue can tell.
    const Multi claim{{Create{path, write_home(own)}}};
    const Reply reply = co_await zk.commit(claim);
    if (reply.code != Code::node_exists && reply.code != Code::unanswered) co_return Done{};
  }
}

}  // namespace zklock::core
