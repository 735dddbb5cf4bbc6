// zklock status. It reads one lock or all, and publishes each complete picture. When watching, it reads again
// only the locks whose watches have fired.
#include "core/admin/commands.h"
#include "core/queue/rank.h"

namespace zklock::core {
namespace {

using Names = std::set<std::string>;

struct Index {
  std::map<std::string, Names> listed;      // in each directory
  Names stale;                              // to be read again
  std::map<std::string, Names> companions;  // the locks that each watched one belongs to
  std::map<std::string, Time> expiries;     // the next in each lock
};

// Those that are new become stale.
Task<> list_names(AdminContext& context, std::string directory, Names& names, Names& stale) {
  if (context.plan.watches) context.zk.watch(directory);
  const Reply listing = co_await context.zk.list(directory, context.plan.watches);
  if (is_refusal(listing) &&
      (directory == context.plan.layout.locks() || directory == context.plan.layout.runs()))
    co_return refusal("list locks", directory, listing);
  const Names before = std::exchange(names, {});
  for (const auto& node : listing.children) {
    const std::string& name = *names.insert(decode_name(node)).first;
    if (!before.contains(name)) stale.insert(name);
  }
  co_return Done{};
}

void follow_durable(const LockView& view, Time now, Index& index) {
  index.expiries.erase(view.name);
  if (view.next_expiry) index.expiries[view.name] = now + *view.next_expiry;
  const auto follow = [&](const Entry& entry) {
    if (entry.info.durable && !entry.left() && !entry.out_of_touch)
      index.companions[entry.info.durable->companion].insert(view.name);
  };
  for (const Member& member : view.members) {
    follow(member.entry);
    std::ranges::for_each(member.entry.steps, follow);
  }
}

// Returns whether there is any.
bool mark_expired(Step& step, Index& index) {
  for (const auto& [name, time] : index.expiries) {
    if (step.wait_until(time)) index.stale.insert(name);
  }
  return !index.stale.empty();
}

void mark_stale(const Layout& layout, std::string_view path, Index& index) {
  if (auto companion = index.companions.extract(std::string(path))) {
    index.stale.merge(companion.mapped());
  } else if (parent_of(parent_of(path)) == layout.locks()) {
    index.stale.insert(decode_name(last_component(parent_of(path))));
  } else if (path.starts_with(layout.chroot + layout.root + '/')) {
    index.stale.insert(decode_name(last_component(path)));
  } else {
    // A lock named by its path, which is listed for a record or a candidate aside.
    for (const std::string_view lock : {path, parent_of(path)}) {
      const std::string name(lock.substr(std::min(lock.size(), layout.chroot.size())));
      if (std::ranges::any_of(index.listed, [&](const auto& each) { return each.second.contains(name); }))
        index.stale.insert(name);
    }
  }
}

Task<> update_index(AdminContext& context, Names changed, Index& index) {
  const Layout& layout = context.plan.layout;
  std::vector<Task<>> listings;
  for (const std::string& directory : layout.directories()) {
    if (changed.erase(directory) != 0)
      listings.push_back(list_names(context, directory, index.listed[directory], index.stale));
  }
  for (const std::string& path : changed) mark_stale(layout, path, index);
  for (Task<>& listing : listings) co_await listing;
  co_return Done{};
}

void sort_by_turn(std::vector<Member>& members) {
  Queue queue;
  for (const Member& member : members) queue.push_back(member.entry.ticket);
  if (!has_ranks(queue)) return;
  std::map<std::string, std::size_t> places;
  for (const Ticket& ticket : in_order_of_turns(queue)) places.emplace(ticket.node, places.size());
  std::ranges::sort(members, {}, [&](const Member& each) { return places[each.entry.ticket.node]; });
}

// The server takes a minute or so to remove a container that has become empty.
Task<bool> has_traces(AdminContext& context, std::string name, Index& index) {
  std::vector<std::pair<std::string, Client::Answer>> listings;
  for (const std::string& path : context.plan.layout.traces(name))
    listings.emplace_back(parent_of(path), context.zk.list(path, context.plan.watches));
  bool any = false;
  for (const auto& each : listings) {
    const Reply listing = co_await each.second;
    if (listing.code == Code::no_node) index.listed[each.first].erase(name);
    any |= !listing.children.empty();
  }
  co_return any;
}

Task<> read_lock(AdminContext& context, std::string name, bool only_one, Index& index, Locks& locks) {
  const Layout& layout = context.plan.layout;
  const bool watch = context.plan.watches;
  const auto may_be_in = [&](const std::string& directory) {
    return only_one || index.listed[directory].contains(name);
  };
  const ViewScope scope{.runs = may_be_in(layout.runs()),
                        .term = may_be_in(layout.terms()),
                        .order = may_be_in(layout.orders()),
                        .slots = true,
                        .aside = may_be_in(layout.asides()),
                        .watch = watch,
                        .watch_if_absent = watch && (only_one || name.starts_with('/')),
                        .slots_ahead = only_one};
  LockView view = co_await view_lock(context.zk, layout, name, scope);
  // In a list of all, one lock that is closed to us is shown as such, and hides no other.
  if (only_one && view.refused) co_return *view.refused;
  // It has no watch now, so its return must be news to the next listing.
  if (!view.exists) index.listed[layout.locks()].erase(name);
  if (!view.term) index.listed[layout.terms()].erase(name);
  if (!view.order) index.listed[layout.orders()].erase(name);
  if (!view.aside_exists) index.listed[layout.asides()].erase(name);
  follow_durable(view, context.step.now(), index);
  sort_by_turn(view.members);
  locks.erase(name);
  bool shown = only_one || !view.members.empty() || !view.aside.empty() || view.runs.last_run || view.term ||
               view.order || view.record_problem || view.refused;
  if (!shown) shown = co_await has_traces(context, name, index);
  if (shown) locks.emplace(name, std::move(view));
  co_return Done{};
}

// Each read takes memory while it goes on.
Task<> read_stale(AdminContext& context, bool only_one, Index& index, Locks& locks) {
  constexpr std::size_t most_at_once = 2000;
  std::deque<Task<>> reads;
  for (Names names = std::exchange(index.stale, {}); !names.empty() || !reads.empty(); reads.pop_front()) {
    while (!names.empty() && reads.size() < most_at_once)
      reads.push_back(read_lock(context, names.extract(names.begin()).value(), only_one, index, locks));
    co_await reads.front();
  }
  co_return Done{};
}

}  // namespace

Task<> status(AdminContext& context, std::optional<std::string> only, bool ticks, Locks& locks) {
  Index index;
  locks.clear();
  // At first, all is news.
  const auto directories = context.plan.layout.directories();
  context.changed = {directories.begin(), directories.end()};
  for (;;) {
    const Names changed = std::exchange(context.changed, {});
    if (only && !changed.empty()) index.stale.insert(*only);
    if (!only) co_await update_index(context, changed, index);
    co_await read_stale(context, only.has_value(), index, locks);
    // A complete picture goes out even if it is overtaken already, or a busy ensemble would never show any.
    context.step.add(Publish{});
    if (!context.plan.watches) co_return Done{};
    const Time tick = ticks ? context.step.now() + std::chrono::seconds(1) : never;
    co_await context.zk.until([&] {
      return context.session.connected() &&
             (!context.changed.empty() || mark_expired(context.step, index) || context.step.wait_until(tick));
    });
  }
}

}  // namespace zklock::core
